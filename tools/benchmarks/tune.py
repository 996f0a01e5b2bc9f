#!/usr/bin/env python3
"""The tune backend, held to a quarter of the trials, beside trying every combination of the matmul example.

Each search is a real run. Its choice is scored by the exhaustive run's times, so that both are on one scale.
The target is a choice within 5% of the best.
"""

import json
import math
import re
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from verifying import argument_parser

EXAMPLE = Path(__file__).resolve().parents[2] / "examples" / "matmul"
MARK = re.compile(r"(\w+) = (\w+); +// tune: (.*)")


def search(opsmith: str, trials: int, seed: int) -> tuple[dict[str, float], str, int]:
    """One turn's times by combination, its choice, and how many verdicts it took."""
    with tempfile.TemporaryDirectory() as folder:
        workspace = Path(folder) / "workspace"
        subprocess.run([opsmith, "run", EXAMPLE, "--mode", "optimize", "--backend", "tune", "--threads", "1",
                        "-B", f"trials={trials}", "-B", f"seed={seed}", "--max-spawns", "1", "--workspace", workspace,
                        "--quiet"], check=True, stdout=subprocess.DEVNULL)
        attempt = workspace / "phases/1-optimize/attempts/001"
        lines = [json.loads(line) for line in (attempt / "stream.log").read_text().splitlines()]
        marks = MARK.findall((attempt / "kernel/kernel.cpp").read_text())
    samples: dict[str, list[float]] = {}
    for line in lines:
        samples.setdefault(line["choices"], []).append(line["us_low"] or math.inf)
    choice = " ".join(f"{name}={value}" for name, value, _ in marks)
    return {choices: statistics.median(times) for choices, times in samples.items()}, choice, len(lines)


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--searches", type=int, default=3)
    options = parser.parse_args()
    marks = MARK.findall((EXAMPLE / "kernel/kernel.cpp").read_text())
    combinations = math.prod(len(choices.split()) for _, _, choices in marks)
    table, best, _ = search(options.opsmith, combinations, 1)
    near = sum(us <= 1.05 * table[best] for us in table.values())
    print(f"exhaustive: {len(table)} combinations, {near} within 5% of the best, {best}")
    for seed in range(1, options.searches + 1):
        start = time.perf_counter()
        _, choice, verdicts = search(options.opsmith, combinations // 4, seed)
        seconds = time.perf_counter() - start
        print(f"seed {seed}: {combinations // 4} trials, {verdicts} verdicts in {seconds:.0f} s, "
              f"{table[choice] / table[best]:.3f}x the best time at {choice}", flush=True)


if __name__ == "__main__":
    main()
