"""Records what a Triton kernel's host function launches, and compiles or interprets those launches."""
