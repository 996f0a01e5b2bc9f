#!/usr/bin/env python3
"""A batch on one lane against one operator at a time, how idle the lane is, and how time and memory grow.

One tiny operator runs under many names, so its builds are cached and what is timed is the dispatcher and the lane.
"""

import json
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import verifying

OP = """name: scale
class: elementwise
dtypes: [fp32]
dims: {n: {min: 256, max: 512}}
inputs: {x: {shape: [n]}, w: {shape: [n]}}
outputs: {y: {shape: [n]}}
flops: n
cases: [{n: 512}]
reference: reference.cpp
"""
BODY = "(const op::Args& a) { for (int64_t i = 0; i < a.n; ++i) a.y[i] = a.x[i] * a.w[i]; }\n"
JOBS = 32


class Outcome(NamedTuple):
    seconds: float
    megabytes: float
    idle_share: float
    own_cpu_seconds: float


def has_worker(pid: int) -> bool:
    """A worker that is starting or tidying up counts as a waiting request too, which errs against the lane."""
    for task in Path(f"/proc/{pid}/task").iterdir():
        for child in (task / "children").read_text().split():
            if Path(f"/proc/{child}/comm").read_text().startswith("opsmith-worker"):
                return True
    return False


def is_leased(lane: Path) -> bool:
    inode = f":{lane.stat().st_ino} "
    return any(inode in line and "->" not in line for line in Path("/proc/locks").read_text().splitlines())


def peak_megabytes(pid: int) -> float:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return max((int(line.split()[1]) / 1000 for line in lines if line.startswith("VmHWM")), default=0)


def own_cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


class Bench:
    def __init__(self, opsmith: str, folder: Path) -> None:
        self.opsmith = str(Path(opsmith).resolve())
        self.folder = folder
        self.cache = Path(os.environ.get("OPSMITH_CACHE", folder / "cache")).resolve()
        (folder / "op").mkdir()
        (folder / "op/op.yaml").write_text(OP)
        (folder / "op/reference.cpp").write_text('#include "op.h"\nvoid reference' + BODY)

    def prepare(self, operators: int, jobs: int, sleep: float) -> None:
        shutil.rmtree(self.folder / "out", ignore_errors=True)
        agent = self.folder / "agent.sh"
        kernel = '#include "op.h"\nextern "C" void kernel' + BODY
        agent.write_text(f"#!/bin/sh\nsleep {sleep:.2f}\ncat > kernel/kernel.cpp <<'END'\n{kernel}END\n")
        agent.chmod(0o755)
        defaults = {"mode": "port", "threads": 1, "backend": "command", "options": {"run": "./agent.sh"}}
        ops = [{"op": "op", "name": f"op{number}"} for number in range(operators)]
        (self.folder / "batch.yaml").write_text(json.dumps({"defaults": defaults, "jobs": jobs, "ops": ops}))

    def run(self, watch_lane: bool = False) -> Outcome:
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        command = [self.opsmith, "batch", "batch.yaml", "--out", "out", "--quiet"]
        environment = {**os.environ, "OPSMITH_CACHE": str(self.cache)}
        wanted, idle, megabytes, cpu, start = 0, 0, 0.0, 0.0, time.monotonic()
        with subprocess.Popen(command, cwd=self.folder, env=environment, stdout=subprocess.DEVNULL) as process:
            while process.poll() is None:
                try:
                    megabytes = max(megabytes, peak_megabytes(process.pid))
                    cpu = own_cpu_seconds(process.pid)
                    if watch_lane and has_worker(process.pid):
                        idle += not is_leased(self.cache / f"locks/lane@{boot}")
                        wanted += 1
                except (FileNotFoundError, ProcessLookupError):
                    pass  # a process ended while it was read
                time.sleep(0.03)
        if process.returncode != 0:
            raise SystemExit(f"the batch exited with {process.returncode}")
        return Outcome(time.monotonic() - start, megabytes, idle / max(wanted, 1), cpu)

    def measurement_seconds(self) -> float:
        """The median of three, after the cache is warm."""
        for operators in (1, 3):
            self.prepare(operators, 1, 0)
            self.run()
        files = self.folder.glob("out/jobs/*/run-1/phases/1-port/evidence.json")
        return float(sorted(json.loads(file.read_text())["seconds"]["total"] for file in files)[1])


def compare_throughput(bench: Bench, operators: int) -> None:
    measurement = bench.measurement_seconds()
    print(f"a measurement takes {measurement:.2f} s, so each agent sleeps {20 * measurement:.1f} s")
    bench.prepare(2, 1, 20 * measurement)
    alone = 2 * 3600 / bench.run().seconds
    bench.prepare(operators, JOBS, 20 * measurement)
    shared = bench.run(watch_lane=True)
    together = operators * 3600 / shared.seconds
    print(f"one operator a lane: {alone:.0f} operators an hour")
    print(f"{JOBS} jobs on one lane: {together:.0f} an hour, {together / alone:.1f}x (target: 10x)")
    print(f"the lane was idle for {shared.idle_share:.1%} of the time that a request waited (target: under 15%)")


def compare_sizes(bench: Bench, sizes: list[int]) -> None:
    for operators in sizes:
        bench.prepare(operators, JOBS, 0)
        first, second = bench.run(), bench.run()
        print(f"{operators} operators: {first.seconds:.1f} s, {1000 * first.seconds / operators:.0f} ms each; "
              f"the dispatcher took {1000 * first.own_cpu_seconds / operators:.0f} ms of CPU each and "
              f"{first.megabytes:.0f} MB (target: equal times each, under 200 MB); "
              f"unchanged the next night, {second.seconds:.2f} s", flush=True)


def main() -> None:
    parser = verifying.argument_parser(__doc__)
    parser.add_argument("--operators", type=int, default=4 * JOBS, help="for the throughput; 0 skips it")
    parser.add_argument("--sizes", type=int, nargs="*", default=[32, 320], help="100 1000 takes some minutes")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(arguments.opsmith, Path(folder))
        if arguments.operators > 0:
            compare_throughput(bench, arguments.operators)
        else:
            bench.measurement_seconds()
        compare_sizes(bench, arguments.sizes)


if __name__ == "__main__":
    main()
