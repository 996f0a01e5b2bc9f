"""All of opsmith that needs PyTorch. It runs in a sandbox, since it executes the user's model."""
