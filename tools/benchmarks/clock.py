#!/usr/bin/env python3
"""The time in a verdict beside that of a plain loop, for the examples' kernels at sizes from L1 to DRAM.

The loop runs before and after each verdict. `loop` is the kernel alone, and `consumed` is the kernel and a read of
its outputs, less the read of cached data. The ratio is the verdict over `loop`, or over `consumed` for a kernel that
has streaming stores. A row whose two loops disagree says more of the machine than of the clock, and is not counted.
"""

import argparse
import itertools
import math
import os
import re
import shutil
import statistics
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from clock_examples import EXAMPLES, Example
from plain_loop import LoopTimes, PlainLoop
from resizing import resized_example
from verifying import ROOT, Subject, argument_parser, refusals, verify

TOLERANCE = 1.10
SHORTEST_JUDGED_US = 20
CLEAR_DIFFERENCE = 1.15  # kernels this far apart must be ranked the right way round
SHORT_RUN = r"rmsnorm/(source|optimize-1|optimized)/L[23]|(softmax|matmul)/optimized/L[23]"
STREAMING_STORE = re.compile(r"movnt|_mm\d*_stream_|nontemporal")


@dataclass
class Kernel:
    sources: Path
    library: Path
    streams: bool


@dataclass
class Row:
    name: str
    problem: str  # the rows of one problem compute the same thing, and so can be ranked
    threads: int
    streams: bool
    loops: tuple[LoopTimes, LoopTimes]
    verdict_us: float

    @property
    def expected(self) -> list[float]:
        """What the verdict should read, by the loop before it and the one after."""
        return [loop.consumed_us if self.streams else loop.kernel_us for loop in self.loops]

    @property
    def expected_us(self) -> float:
        return statistics.mean(self.expected)

    @property
    def ratio(self) -> float:
        return self.verdict_us / self.expected_us

    @property
    def is_steady(self) -> bool:
        return max(self.expected) <= TOLERANCE * min(self.expected)

    def __str__(self) -> str:
        kernel_us = statistics.mean(loop.kernel_us for loop in self.loops)
        consumed_us = statistics.mean(loop.consumed_us for loop in self.loops)
        notes = ["streams"] * self.streams
        if not self.is_steady:
            notes.append("the loops disagree: {:.1f}, then {:.1f}".format(*self.expected))
        return (f"{self.name:42}{self.threads:8}{kernel_us:11.1f}{consumed_us:11.1f}{self.verdict_us:11.1f}"
                f"{self.ratio:7.2f}  {'; '.join(notes)}").rstrip()


def bytes_by_level() -> dict[str, int]:
    """Tensors that fill half of each data cache, and twice the last."""
    caches = {f"L{(index / 'level').read_text().strip()}": int((index / "size").read_text().strip("K\n")) << 10
              for index in sorted(Path("/sys/devices/system/cpu/cpu0/cache").glob("index*"))
              if (index / "type").read_text().strip() != "Instruction"}
    return {level: size // 2 for level, size in caches.items()} | {"DRAM": 2 * max(caches.values())}


def build_kernel(example: Example, name: str, loop: PlainLoop, folder: Path) -> Kernel:
    sources = folder / f"{example.label}-{name}"
    sources.mkdir()
    for part in example.kernels[name]:
        path = ROOT / "examples" / example.name / part
        for file in path.iterdir() if path.is_dir() else [path]:
            shutil.copy(file, sources)
    streams = any(STREAMING_STORE.search(file.read_text()) for file in sources.iterdir())
    return Kernel(sources, loop.build(example, sources), streams)


def verdict_us(options: argparse.Namespace, subject: Subject, threads: int) -> float:
    verification = verify(options.opsmith, subject, "--threads", str(threads), *["--quick"] * options.quick)
    if reasons := refusals(verification):
        raise SystemExit(f"{Path(subject.kernel).name} was refused: {', '.join(reasons)}")
    (case,) = verification["performance"]["cases"]
    return float(case["us"])


def measure(options: argparse.Namespace, example: Example, loop: PlainLoop, folder: Path) -> Iterator[Row]:
    kernels: dict[str, Kernel] = {}
    cores = sorted(os.sched_getaffinity(0))
    for (level, size), name in itertools.product(bytes_by_level().items(), example.kernels):
        row_name = f"{example.label}/{name}/{level}"
        if not re.search(options.only, row_name) or (options.short and not re.fullmatch(SHORT_RUN, row_name)):
            continue
        if name not in kernels:
            kernels[name] = build_kernel(example, name, loop, folder)
        kernel, case = kernels[name], example.case_of_bytes(size)
        operator = resized_example(example.name, [case], [example.dtype], folder)
        subject = Subject(str(operator), str(kernel.sources), "backward" if example.backward else "port")
        for threads in options.threads or sorted({1, len(cores)}):
            before = loop.time(example, kernel.library, case, cores[:threads])
            reported = verdict_us(options, subject, threads)
            after = loop.time(example, kernel.library, case, cores[:threads])
            yield Row(row_name, f"{example.label}/{level}", threads, kernel.streams, (before, after), reported)


def summarize(rows: list[Row]) -> None:
    long_enough = [row for row in rows if row.expected_us >= SHORTEST_JUDGED_US]
    judged = [row for row in long_enough if row.is_steady]
    within = sum(abs(row.ratio - 1) <= TOLERANCE - 1 for row in judged)
    print(f"\nWithin {TOLERANCE - 1:.0%} of the loop: {within} of {len(judged)} calls of {SHORTEST_JUDGED_US} us or "
          f"more; {len(long_enough) - len(judged)} more are left out, as their loops disagree")
    if not judged:
        return
    worst = max(judged, key=lambda row: abs(math.log(row.ratio)))
    print(f"The worst ratio: {worst.ratio:.2f}, for {worst.name} with --threads {worst.threads}")
    pairs = [(fast, slow) for fast, slow in itertools.permutations(judged, 2)
             if fast.problem == slow.problem and slow.expected_us >= CLEAR_DIFFERENCE * fast.expected_us]
    wrong = [(fast, slow) for fast, slow in pairs if fast.verdict_us >= slow.verdict_us]
    print(f"Ranked the wrong way round: {len(wrong)} of {len(pairs)} pairs that differ by {CLEAR_DIFFERENCE - 1:.0%}")
    for fast, slow in wrong:
        print(f"  {fast.name} on {fast.threads} is faster than {slow.name} on {slow.threads}")


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--only", default="", metavar="PATTERN", help="a regular expression, such as 'rmsnorm/.*/L3'")
    parser.add_argument("--short", action="store_true", help="five kernels, at the sizes of L2 and L3")
    parser.add_argument("--quick", action="store_true", help="check quick verdicts, and not full ones")
    parser.add_argument("--threads", type=int, nargs="+", help="default: 1, and all cores")
    parser.add_argument("--seconds", type=float, default=0.06, help="that a loop runs for")
    options = parser.parse_args()
    print(f"{'case':42}{'threads':>8}{'loop us':>11}{'consumed':>11}{'verdict':>11}{'ratio':>7}")
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        loop = PlainLoop(Path(folder), options.seconds)
        for example in EXAMPLES:
            for row in measure(options, example, loop, Path(folder)):
                print(row, flush=True)
                rows.append(row)
    if not rows:
        parser.error("no case matches")
    summarize(rows)


if __name__ == "__main__":
    main()
