#!/usr/bin/env python3
"""What the engine adds to an agent's turn, and its memory under a flood."""

import datetime
import json
import pathlib
import statistics
import subprocess
import tempfile
import time
from typing import Any

from verifying import argument_parser

OPERATOR = """name: twice
class: elementwise
dtypes: [fp32]
dims: {n: {min: 1, max: 4096}}
inputs: {x: {shape: [n]}}
outputs: {y: {shape: [n]}}
flops: n
cases: [{n: 4096}]
reference: reference.cpp
"""
LOOP = "(const op::Args& a) { for (int64_t i = 0; i < a.n; ++i) a.y[i] = a.x[i] * 2; }\n"
KERNEL = f'#include "op.h"\nextern "C" void kernel{LOOP}'
WRITE_KERNEL = f"cat > kernel/kernel.cpp <<'END'\n{KERNEL}END\n"
EVENT = json.dumps({"type": "assistant", "text": "x" * 1000})


class Bench:
    def __init__(self, opsmith: str, folder: pathlib.Path) -> None:
        self.opsmith, self.folder, self.runs = opsmith, folder, 0
        (folder / "op").mkdir()
        (folder / "op/op.yaml").write_text(OPERATOR)
        (folder / "op/reference.cpp").write_text(f'#include "op.h"\nvoid reference{LOOP}')
        (folder / "kernel").mkdir()

    def start(self, script: str) -> tuple["subprocess.Popen[bytes]", pathlib.Path]:
        """Starts a port with this agent, and gives the engine's process and its workspace."""
        agent = self.folder / "agent"
        agent.write_text(f"#!/bin/bash\n{script}\n{WRITE_KERNEL}")
        agent.chmod(0o755)
        self.runs += 1
        workspace = self.folder / f"run{self.runs}"
        command = [self.opsmith, "run", "op", "--mode", "port", "--workspace", str(workspace), "--quiet",
                   "--backend", "command", "-B", "run=agent"]
        return subprocess.Popen(command, cwd=self.folder, stdout=subprocess.DEVNULL), workspace

    def run(self, script: str) -> pathlib.Path:
        engine, workspace = self.start(script)
        if engine.wait() != 0:
            raise SystemExit("the run failed")
        return workspace

    def seconds(self, command: list[str]) -> float:
        start = time.perf_counter()
        subprocess.run(command, cwd=self.folder, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        return time.perf_counter() - start


def seconds_of_turn(workspace: pathlib.Path) -> float:
    """From entering the agent's state to entering the next: the brief, the sandbox, the commit and the journal."""
    events: list[dict[str, Any]] = [json.loads(line) for line in (workspace / "state_transitions.jsonl").open()]
    moves = [event for event in events if event.get("from_state") != event.get("to_state")]
    entered = next(move for move in moves if move["to_state"] == "write")
    left = next(move for move in moves if move["from_state"] == "write")
    start, end = (datetime.datetime.fromisoformat(move["ts"]) for move in (entered, left))
    return (end - start).total_seconds()


def turn_overhead(bench: Bench, repeats: int) -> None:
    turns, alone = [], []
    for _ in range(repeats):
        turns.append(seconds_of_turn(bench.run("sleep 1")))
        alone.append(bench.seconds(["./agent"]))
    turn, floor = statistics.median(turns), statistics.median(alone)
    print(f"a turn: {turn:.3f} s; the agent alone: {floor:.3f} s; added: {turn / floor - 1:.1%} (target: under 5%)")


def peak_mebibytes(bench: Bench, script: str) -> float:
    """Of the engine alone, read while it runs: the system's total at its exit would count the compiler too."""
    engine, _ = bench.start(script)
    peak = 0
    while engine.poll() is None:
        for line in pathlib.Path(f"/proc/{engine.pid}/status").read_text().splitlines():
            peak = max(peak, int(line.split()[1])) if line.startswith("VmHWM") else peak
        time.sleep(0.01)
    if engine.returncode != 0:
        raise SystemExit("the run failed")
    return peak / 1024


def flood(bench: Bench) -> None:
    for name, source in (("JSON lines", f"yes '{EVENT}'"), ("one line", "cat /dev/zero")):
        peaks = [f"{size}B: {peak_mebibytes(bench, f'{source} | head -c {size}'):.1f} MiB" for size in ("10M", "1G")]
        print(f"peak memory while the agent prints {name}: {'; '.join(peaks)} (target: flat)")


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(arguments.opsmith, pathlib.Path(folder))
        turn_overhead(bench, arguments.repeats)
        flood(bench)


if __name__ == "__main__":
    main()
