#!/usr/bin/env python3
"""Verdicts at real sizes: the first, from an empty cache, and then two quick ones. The first of those makes
the truth of its own timed inputs, and the second is warm.

Beside each time are the peaks of the cache's size, of the number of processes, and of their memory. The peaks are
sampled, so a short one can be missed. Each run has a cache of its own, in the folder that TMPDIR names.
"""

import argparse
import json
import os
import re
import signal
import subprocess
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from resizing import Sizes, resized_example
from verifying import argument_parser, refusals

MEBIBYTE = 1 << 20
SAMPLE_SECONDS = 0.1
SAMPLING_SHARE = 0.05  # of one core, so that sampling does not slow what it watches
GRACE_SECONDS = 5  # for a run that is past its limit to clean up


class Workload(NamedTuple):
    name: str
    example: str
    kernel: str
    cases: list[Sizes]
    dtypes: list[str]
    mode: str = "port"


@dataclass
class Run:
    seconds: float = 0
    finished: bool = True
    outcome: str = ""
    cache_bytes: int = 0
    processes: int = 0
    private_bytes: int = 0
    shared_bytes: int = 0

    def __str__(self) -> str:
        return (f"{'' if self.finished else 'over '}{self.seconds:.1f} s, {self.outcome}; peaks: cache "
                f"{self.cache_bytes // MEBIBYTE} MiB, {self.processes} processes, private memory "
                f"{self.private_bytes // MEBIBYTE} MiB, shared {self.shared_bytes // MEBIBYTE} MiB")


def workloads(options: argparse.Namespace) -> list[Workload]:
    many = [{"n": options.elements * (index + 1) // options.cases} for index in range(options.cases)]
    return [
        Workload("rmsnorm", "rmsnorm", "optimized", [{"rows": options.rmsnorm, "cols": options.rmsnorm}], ["fp32"]),
        Workload("matmul", "matmul", "optimized", [dict.fromkeys("MKN", options.matmul)], ["fp32"]),
        Workload("many-cases", "gelu", "optimized", many, ["fp32", "fp16", "bf16"]),
        Workload("attention-backward", "attention", "kernel-backward",
                 [{"heads": options.heads, "seq": options.seq, "dim": 64}], ["fp32"], "backward"),
    ]


def process_tree(root: int) -> list[int]:
    children: dict[int, list[int]] = {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError, IndexError):  # it has just ended
            parent = int(stat.read_text().rpartition(")")[2].split()[1])
            children.setdefault(parent, []).append(int(stat.parent.name))
    tree = [root]
    for pid in tree:
        tree += children.get(pid, [])
    return tree


def memory_bytes(pids: list[int]) -> tuple[int, int]:
    """Private, then shared. A page that several processes map counts once, and files, which can be dropped, do not."""
    totals = {"Pss_Anon": 0, "Pss_Shmem": 0}
    for pid in pids:
        with suppress(OSError):
            text = Path(f"/proc/{pid}/smaps_rollup").read_text()
            for kind, kibibytes in re.findall(r"^(Pss_Anon|Pss_Shmem): +(\d+)", text, flags=re.M):
                totals[kind] += int(kibibytes) << 10
    return totals["Pss_Anon"], totals["Pss_Shmem"]


def disk_bytes(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):
                total += os.lstat(os.path.join(parent, name)).st_blocks * 512
    return total


def sample(run: Run, pid: int, cache: Path) -> None:
    tree = process_tree(pid)
    private, shared = memory_bytes(tree)
    run.processes = max(run.processes, len(tree))
    run.private_bytes = max(run.private_bytes, private)
    run.shared_bytes = max(run.shared_bytes, shared)
    run.cache_bytes = max(run.cache_bytes, disk_bytes(cache))


def stop(process: subprocess.Popen[bytes]) -> None:
    process.send_signal(signal.SIGINT)
    with suppress(subprocess.TimeoutExpired):
        process.wait(GRACE_SECONDS)
        return
    for pid in process_tree(process.pid):
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    process.wait()


def outcome(verification_file: Path, status: int) -> str:
    if status not in (0, 1):
        return f"no verdict (exit {status})"
    verification = json.loads(verification_file.read_text())
    if reasons := refusals(verification):
        return f"refused ({', '.join(reasons)})"
    cases = verification["performance"]["cases"]
    return (f"{verification['status']}; one call of each case {sum(case['us'] for case in cases) / 1e3:.1f} ms, the "
            f"largest {max(case['bytes'] for case in cases) / MEBIBYTE:.1f} MiB")


def watch(command: list[str], cache: Path, limit: float) -> Run:
    run = Run()
    verification = cache.with_suffix(".json")
    start = time.perf_counter()
    process = subprocess.Popen([*command, "--quiet", "--out", str(verification)], stdout=subprocess.DEVNULL,
                               env={**os.environ, "OPSMITH_CACHE": str(cache)})
    while process.poll() is None and (now := time.perf_counter()) < start + limit:
        sample(run, process.pid, cache)
        pause = max(SAMPLE_SECONDS, (time.perf_counter() - now) / SAMPLING_SHARE)
        with suppress(subprocess.TimeoutExpired):
            process.wait(min(pause, start + limit - now))
    run.seconds = time.perf_counter() - start
    run.finished = process.poll() is not None
    run.cache_bytes = max(run.cache_bytes, disk_bytes(cache))
    if not run.finished:
        stop(process)
    run.outcome = outcome(verification, process.returncode) if run.finished else "stopped"
    return run


def verdicts(opsmith: str, workload: Workload, limit: float) -> dict[str, Run]:
    with tempfile.TemporaryDirectory() as name:
        operator = resized_example(workload.example, workload.cases, workload.dtypes, Path(name))
        command = [opsmith, "verify", str(operator), "--kernel", str(operator / workload.kernel),
                   "--mode", workload.mode]
        runs = {"first": watch(command, Path(name) / "cache", limit)}
        if runs["first"].finished:
            for kind in ("first quick", "warm quick"):
                runs[kind] = watch([*command, "--quick"], Path(name) / "cache", limit)
        return runs


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--peer", type=lambda path: os.path.abspath(path), help="another opsmith, to run side by side")
    parser.add_argument("--only", default="", metavar="PATTERN", help="rmsnorm, matmul, many-cases or attention")
    parser.add_argument("--limit", type=float, default=300, help="seconds for each verdict")
    parser.add_argument("--rmsnorm", type=int, default=8192, help="its rows and columns")
    parser.add_argument("--matmul", type=int, default=2048, help="its M, K and N")
    parser.add_argument("--cases", type=int, default=100, help="of gelu, each in three dtypes")
    parser.add_argument("--elements", type=int, default=1 << 21, help="in the largest of those cases")
    parser.add_argument("--seq", type=int, default=2048, help="attention's sequence length")
    parser.add_argument("--heads", type=int, default=4, help="attention's heads")
    options = parser.parse_args()
    for workload in workloads(options):
        if not re.search(options.only, workload.name):
            continue
        print(f"{workload.name}, up to {workload.cases[-1]}", flush=True)
        ours = verdicts(options.opsmith, workload, options.limit)
        for kind, run in ours.items():
            print(f"  {kind}: {run}", flush=True)
        for kind, run in (verdicts(options.peer, workload, options.limit) if options.peer else {}).items():
            print(f"  the peer's {kind}: {run}", flush=True)
            if kind in ours and ours[kind].finished:
                print(f"    {'' if run.finished else 'over '}{run.seconds / ours[kind].seconds:.1f}x ours", flush=True)


if __name__ == "__main__":
    main()
