"""The process in which a kernel is judged with no GPU. `python .language interpret ORDER RUNNER LIBRARY`

RUNNER is the engine's usual runner as a library. It speaks to the worker and maps the tensors, and calls back into this
module for each call of the kernel. See src/runner/interpreted_runner.cpp for how a fault is reported.
"""

import ctypes
import os
import pathlib
import sys
import threading
import time
import traceback
from typing import Dict, NoReturn, Optional, Tuple

os.environ.update(TRITON_INTERPRET="1", CUDA_VISIBLE_DEVICES="")  # before Triton is imported

from .accesses import KernelFault  # noqa: E402
from .errors import KernelFiles, Refusal  # noqa: E402
from .order import Call, Order, read_order  # noqa: E402
from .programs import Programs  # noqa: E402
from .recorder import Recorder  # noqa: E402
from .recording import scalar_fields  # noqa: E402
from .trace import Trace  # noqa: E402

# Of the processor, for one program of a grid. That is about a million operations on blocks.
LONGEST_PROGRAM_SECONDS = 60


def _report(kind: str, text: str) -> NoReturn:
    os.write(2, f"\nopsmith {kind}: {' '.join(text.split())}\n".encode())
    os._exit(1)


class InterpretedKernel:
    def __init__(self, order: Order, files: KernelFiles) -> None:
        self._order = order
        self._files = files
        self._programs = Programs()
        self._recorder: Optional[Recorder] = None  # none of the kernel's code runs until the runner has its filter
        self._keys = [scalar_fields(order, call) for call in order.calls]
        self._traces: Dict[int, Trace] = {}
        self._running: Optional[int] = None  # the thread, while a call lasts
        threading.Thread(target=self._watch, daemon=True).start()

    def __call__(self, args: int) -> None:
        fields = list((ctypes.c_uint64 * self._order.workspace_field).from_address(args))
        try:
            at = next(at for at, key in enumerate(self._keys)
                      if all(fields[field] & mask == value for field, mask, value in key))
            if at not in self._traces:
                self._traces[at] = self._record(self._order.calls[at])
            self._running = threading.get_ident()
            self._programs.run(self._traces[at], fields)
        except KernelFault as fault:
            _report(fault.kind, self._described(fault, f"{fault}."))
        except BaseException as error:
            # The compiler has taken this kernel, so the fault is the interpreter's.
            cause = str(error) if isinstance(error, NotImplementedError) else f"{type(error).__name__}: {error}"
            _report("unable", self._described(error, f"Triton's interpreter cannot run this line ({cause}). That says "
                                                     "nothing against the kernel: judge it with --target cuda."))
        self._running = None

    def _record(self, call: Call) -> Trace:
        self._recorder = self._recorder or Recorder(self._order, self._files)
        return self._recorder.record(call)

    def _described(self, error: BaseException, cause: str) -> str:
        return self._files.describe(Refusal(cause).with_traceback(error.__traceback__), self._order.entry)

    def _watch(self) -> None:
        last_change: Tuple[int, float] = (0, 0.0)
        while True:
            time.sleep(1)
            running = self._running
            if running is None or self._programs.started != last_change[0]:
                last_change = (self._programs.started, time.process_time())
            elif time.process_time() - last_change[1] > LONGEST_PROGRAM_SECONDS:
                place = self._files.innermost(traceback.extract_stack(sys._current_frames()[running]))
                _report("timed_out", f"{place}: one program has run for {LONGEST_PROGRAM_SECONDS} seconds. The "
                                     "interpreter runs them in order, so none can wait for a later one.")


def main() -> None:
    order, runner, library = sys.argv[1:]
    kernel = InterpretedKernel(read_order(pathlib.Path(order)), KernelFiles(pathlib.Path.cwd()))
    callback = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(kernel)
    ctypes.CDLL(runner, ctypes.RTLD_GLOBAL).opsmith_serve(library.encode(), callback)


if __name__ == "__main__":
    main()
