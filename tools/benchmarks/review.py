#!/usr/bin/env python3
"""Times conformance capture, conformance diff and lint, each beside its floor or peer."""

import json
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Optional, Sequence, Union

from verifying import ROOT, argument_parser

Argv = Sequence[Union[str, Path]]

# The plain script that a reviewer would write. It sorts verdicts by the same rules, and prints the same lists.
PYTHON_DIFF = """
import json, sys
ABSENT = "__ABSENT__"
def kind(v):
    if v is None: return "pass"
    if v == ABSENT: return "absent"
    return "skip" if v.startswith("__SKIP__") else "exc" if v.startswith("__EXC__") else "fail"
WEAK = {("fail", "pass"), ("fail", "skip"), ("pass", "skip"), ("exc", "pass"), ("exc", "skip")}
STRONG = {("pass", "fail"), ("skip", "fail"), ("skip", "pass"), ("absent", "pass"), ("absent", "fail")}
before, after = (json.load(open(name))["verdicts"] for name in sys.argv[1:])
keys = [k for k, v in before.items() if after.get(k, ABSENT) != v] + [k for k in after if k not in before]
out = {"weakened": [], "strengthened": [], "changed": []}
for key in sorted(keys):
    old, new = before.get(key, ABSENT), after.get(key, ABSENT)
    move = kind(old), kind(new)
    name = "weakened" if move in WEAK or new == ABSENT else "strengthened" if move in STRONG else "changed"
    out[name].append({"key": key, "before": old, "after": new})
print(json.dumps(out, indent=2))
sys.exit(bool(keys))
"""


def best_seconds(argv: Argv, runs: int, exit_code: int = 0) -> tuple[float, str]:
    """The shortest of several runs, and what the last one printed."""
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        done = subprocess.run(argv, capture_output=True, text=True)
        times.append(time.perf_counter() - start)
        if done.returncode != exit_code:
            sys.exit(f"{argv[0]} exited with {done.returncode}: {done.stderr}")
    return min(times), done.stdout


def write_snapshots(folder: Path, count: int) -> list[Path]:
    """Two snapshots in which one verdict in a thousand is drawn again."""
    draw = random.Random(1)
    values: list[Optional[str]] = [None, None, None, "PRECISION_MEAN", "__SKIP__: NOT_ON_TARGET", "__EXC__: GATE_THREW"]
    before = {f"workspace-{i // 100}/1-port/{i // 10 % 10:03}/gate_{i % 10}": draw.choice(values) for i in range(count)}
    after = before | {key: draw.choice(values) for key in draw.sample(list(before), count // 1000)}
    files = [folder / "before.json", folder / "after.json"]
    for file, verdicts in zip(files, (before, after)):
        file.write_text(json.dumps({"format": 1, "verdicts": verdicts}, indent=2, sort_keys=True))
    return files


def listed_keys(report: str) -> list[set[str]]:
    return [{item["key"] for item in json.loads(report)[name]} for name in ("weakened", "strengthened", "changed")]


def time_diff(opsmith: str, folder: Path) -> None:
    for count in (100_000, 1_000_000):
        files = write_snapshots(folder, count)
        runs = 7 if count == 100_000 else 2
        ours, our_report = best_seconds([opsmith, "conformance", "diff", *files, "--json"], runs, exit_code=1)
        peer, peer_report = best_seconds([sys.executable, "-c", PYTHON_DIFF, *files], runs, exit_code=1)
        if listed_keys(our_report) != listed_keys(peer_report):
            sys.exit("opsmith and the Python script disagree")
        print(f"diff of {count:,} verdicts: {ours * 1e3:.0f} ms, Python {peer * 1e3:.0f} ms, "
              f"{peer / ours:.1f}x faster (target: 2x)")


def time_capture(opsmith: str, folder: Path) -> None:
    each = []
    for count in (100, 1000):
        copies = folder / str(count)
        for i in range(count):
            shutil.copytree(ROOT / "tests/conformance/workspaces/gradient", copies / f"workspace-{i}")
        seconds, _ = best_seconds([opsmith, "conformance", "capture", copies, "--out", folder / "out.json"], 2)
        each.append(seconds / count)
        print(f"capture of {count:,} workspaces: {seconds:.2f} s, {each[-1] * 1e3:.1f} ms each")
    print(f"time for each workspace, at 1,000 over at 100: {each[1] / each[0]:.2f} (linear: 1 or less)")


def time_lint(opsmith: str) -> None:
    ours, report = best_seconds([opsmith, "lint", ROOT], 3)
    source = "src/util/base/text.cpp"
    peer, _ = best_seconds(["g++", "-std=c++20", "-O2", f"-I{ROOT}/src", "-c", ROOT / source, "-o", "/dev/null"], 1)
    print(f"lint of the repository ({report.splitlines()[-1]}): {ours * 1e3:.0f} ms, "
          f"compiling {source} {peer * 1e3:.0f} ms, {peer / ours:.1f}x faster (target: 1x)")


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--only", choices=("capture", "diff", "lint"))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if options.only in (None, "capture"):
            time_capture(options.opsmith, Path(folder))
        if options.only in (None, "diff"):
            time_diff(options.opsmith, Path(folder))
        if options.only in (None, "lint"):
            time_lint(options.opsmith)


if __name__ == "__main__":
    main()
