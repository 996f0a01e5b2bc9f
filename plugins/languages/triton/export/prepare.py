"""Records the Triton kernel of this build for sizes that its library has not met. Written by opsmith export.

ModelNew does that by itself. For a program in C++, run `python prepare.py NAME=VALUE...` once for each set of sizes,
and build again.
"""

import ctypes
import functools
import importlib
import importlib.metadata
import json
import pathlib
import struct
import subprocess
import sys
import threading
from typing import Any, List, Mapping, Optional

FOLDER = pathlib.Path(__file__).resolve().parent.parent  # of one build
EXPORT = FOLDER.parent.parent
DIRECTION = FOLDER.name.partition("_")[0]
LOCK = threading.Lock()

Shapes = List[Optional[List[int]]]


def require_verified_triton() -> None:
    """The recorder reaches into Triton, so under another minor release its launches could be wrong."""
    verdict = json.loads((EXPORT / f"{DIRECTION}-verification.json").read_text())
    verified = ".".join(verdict["provenance"]["languages"]["triton"].split(".")[:2])  # such as "Triton 3.6"
    installed = next((found.version for found in importlib.metadata.distributions(name="triton")), "none")
    if not f"Triton {installed}".startswith(verified + "."):
        raise RuntimeError(f"new sizes are recorded with {verified}, as in the verdict, and this Python has "
                           f"{installed}. Install that release, or have the kernel accepted again with yours")


@functools.lru_cache(maxsize=None)
def recorder() -> "subprocess.Popen[bytes]":
    """The same program as in the verdict. It changes PyTorch and Triton, so it has a process of its own."""
    require_verified_triton()
    return subprocess.Popen([sys.executable, "-B", ".language", "serve", ".language/order.json"], cwd=FOLDER,
                            stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True)


def record(sizes: Mapping[str, Any], shapes: Shapes) -> bytes:
    process = recorder()
    assert process.stdin and process.stdout
    try:
        process.stdin.write(json.dumps({"sizes": sizes, "shapes": shapes}).encode() + b"\n")
        process.stdin.flush()
        is_recorded, length = struct.unpack("=?Q", process.stdout.read(9))
        answer = process.stdout.read(length)
    except BaseException as error:
        # After Ctrl-C too, or the next call would get this one's answer.
        process.kill()
        recorder.cache_clear()
        if isinstance(error, (struct.error, BrokenPipeError)):
            raise RuntimeError("these sizes could not be recorded: see above") from None
        raise
    if not is_recorded:
        raise RuntimeError(answer.decode())
    return answer


def prepare(library: ctypes.CDLL, args: bytes, sizes: Mapping[str, Any], shapes: Shapes) -> None:
    """Before the first call with these sizes."""
    library.opsmith_has_recording.restype = ctypes.c_bool
    with LOCK:
        if not library.opsmith_has_recording(args):
            records = record(sizes, shapes)
            library.opsmith_add_recording(records, ctypes.c_size_t(len(records)))


def main() -> None:
    sys.path.insert(0, str(EXPORT))
    calls: Any = importlib.import_module("kernel_calls")
    given = {name: json.loads(value.lower()) for name, _, value in (word.partition("=") for word in sys.argv[1:])}
    sizes = calls.resolve_sizes({}, given)
    records = record(sizes, [calls.shape_of(tensor, sizes) for tensor in calls.OPERATOR[DIRECTION]["tensors"]])
    with open(FOLDER / "triton.recording", "ab") as recording:
        recording.write(records)


if __name__ == "__main__":
    try:
        main()
    except (ValueError, RuntimeError) as error:
        sys.exit(str(error))
