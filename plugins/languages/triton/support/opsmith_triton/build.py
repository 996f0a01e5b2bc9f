"""The build stage: records and compiles every call of an order. `python .language build ORDER OUTPUT`"""

import os
import pathlib
import sys
import tempfile
from typing import Callable, List, TypeVar

from .errors import KernelFiles, Refusal
from .order import Call, Order, read_order

Result = TypeVar("Result")


class BuildFailure(Exception):
    """Its text is all that the kernel's author needs."""


class Build:
    """Runs the kernel's own code, so it belongs in a process of its own."""

    def __init__(self, order: Order, folder: pathlib.Path, scratch: str) -> None:
        os.environ.update(TRITON_CACHE_DIR=scratch, TRITON_INTERPRET="0", CUDA_VISIBLE_DEVICES="")
        os.environ["TRITON_DEFAULT_FP_FUSION"] = "1"  # its default, but Triton 3.9 warns unless that is said
        # Only now, as Triton reads its variables when it is imported.
        from .compiler import Compiler
        from .recorder import Recorder
        from .recording import Recording

        self._order = order
        self._files = KernelFiles(folder)
        self._compiler = Compiler(order.card, self._files)
        self._recording = Recording(order)
        self.listed_cubins: List[bytes] = []  # for the gate that reads machine code
        self.recorder = self._blaming_kernel("", lambda: Recorder(order, self._files))

    def _blaming_kernel(self, when: str, action: Callable[[], Result]) -> Result:
        try:
            return action()
        except (Exception, Refusal, SystemExit) as error:
            raise BuildFailure(self._files.describe(error, self._order.entry) + when) from error

    def _for_each(self, calls: List[Call], action: Callable[[int], Result]) -> List[Result]:
        return [self._blaming_kernel(f"\nThat was at {call}.", lambda: action(at)) for at, call in enumerate(calls)]

    def records(self, calls: List[Call]) -> bytes:
        """For the interpreter there are none. It would take much that no GPU does, so the compiler is still asked."""
        compiler = self._compiler
        traces = self._for_each(calls, lambda at: self.recorder.record(calls[at]))
        variants = self._for_each(calls, lambda at: [compiler.variant_of(each) for each in traces[at].launches])
        is_compiled = [call.is_listed or not self._order.is_interpreted for call in calls]
        compiler.compile_ahead([each for at, some in enumerate(variants) if is_compiled[at] for each in some])
        seen = set()

        def finish(at: int) -> bytes:
            for variant in variants[at]:
                if is_compiled[at]:
                    compiler.compile(variant)
                elif id(variant) not in seen:
                    compiler.check(variant)
                if calls[at].is_listed and variant.compiled.kernel not in self.listed_cubins:
                    self.listed_cubins.append(variant.compiled.kernel)
                seen.add(id(variant))
            return b"" if self._order.is_interpreted else self._recording.add(calls[at], traces[at], variants[at])

        return b"".join(self._for_each(calls, finish))


def _build(order: Order, output: pathlib.Path, scratch: str) -> int:
    try:
        build = Build(order, pathlib.Path.cwd(), scratch)
        (output / "recording").write_bytes(build.records(order.calls))
    except BuildFailure as failure:
        print(failure, file=sys.__stdout__, flush=True)
        return 1
    choices = [f"{count} {function} {file}" for (file, function), count in build.recorder.open_choices.items()]
    (output / "choices").write_text("\n".join(choices))
    for number, cubin in enumerate(build.listed_cubins):
        (output / f"listed-{number}.cubin").write_bytes(cubin)
    return 0


def main() -> int:
    """The kernel's code runs in a child. Some exit codes and messages of a stage blame the machine, and it must not be
    able to choose those."""
    order, output = read_order(pathlib.Path(sys.argv[1])), pathlib.Path(sys.argv[2])
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile() as printed:
        if os.fork() == 0:
            os.dup2(printed.fileno(), 2)
            sys.stdout = sys.stderr  # so that a failure comes first, however much the kernel prints
            try:
                os._exit(_build(order, output, scratch))
            except BaseException:
                sys.excepthook(*sys.exc_info())
                os._exit(1)
        _, status = os.wait()
        if os.WIFSIGNALED(status):
            print(f"{order.entry}: Python died of signal {os.WTERMSIG(status)} while it built the kernel.")
        longest = 1500
        printed.seek(max(0, printed.seek(0, os.SEEK_END) - longest))
        if text := printed.read().decode(errors="replace").strip():
            print(f"It printed: {text}")
    return 0 if status == 0 else 1


if __name__ == "__main__":
    sys.exit(main())
