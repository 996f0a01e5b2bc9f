import contextlib
import json
import os
import subprocess

OPSMITH = os.environ["OPSMITH"]


@contextlib.contextmanager
def serving(folder, *flags):
    """Yields the server's address, and requires that it then stops cleanly."""
    command = [OPSMITH, "serve", folder, "--port", "0", "--json", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            yield json.loads(b"".join(server.stdout.readline() for _ in range(3)))["url"]
        finally:
            server.terminate()
        assert server.stdout.read() == b"" and server.wait() == 0
