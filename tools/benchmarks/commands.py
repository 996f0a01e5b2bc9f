#!/usr/bin/env python3
"""Times every command at the usual size and at ten times that, each beside its floor, and names the worst ratios.

A floor is the least that a script which did the same would pay: starting Python, compiling the kernels once, or
importing PyTorch. It fails if `opsmith --help` lists a command that it does not time.
"""

import os
import re
import shutil
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from command_inputs import ATTEMPTS, OPERATORS, Inputs
from verifying import argument_parser

Timer = Callable[[Inputs], float]


def seconds(inputs: Inputs, argv: list[str]) -> float:
    start = time.perf_counter()
    subprocess.run(argv, cwd=inputs.folder, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def python_floor(inputs: Inputs) -> float:
    return seconds(inputs, ["/usr/bin/python3", "-c", "import argparse, json"])


def torch_floor(inputs: Inputs) -> float:
    return seconds(inputs, [os.environ["OPSMITH_PYTHON"], "-c", "import torch"])


def compiler_floor(inputs: Inputs) -> float:
    if not (inputs.folder / "exported").exists():
        inputs.run("export", "done", "--out", "exported")
    return seconds(inputs, "g++ -std=c++20 -O3 -march=native -fopenmp -fPIC -shared -I exported/builds/forward_fp32 "
                           "op/kernel/kernel.cpp -o kernel.so".split())


class Row(NamedTuple):
    command: str
    grows: str
    timer: Timer
    floor: Timer = python_floor
    floors: Callable[[int], int] = lambda scale: 1  # how often the floor is paid
    repeats: int = 9


def typed(line: str, fresh: str = "", exits: int = 0) -> Timer:
    """`copy` starts each run absent, or as a copy of the folder `fresh`."""
    def timer(inputs: Inputs) -> float:
        shutil.rmtree(inputs.folder / "copy", ignore_errors=True)
        if fresh:
            inputs.copy(fresh, "copy")
        start = time.perf_counter()
        inputs.run(*line.format(unseen=time.time_ns()).split(), exits=exits)
        return time.perf_counter() - start
    return timer


def edited(timer: Timer) -> Timer:
    def after_an_edit(inputs: Inputs) -> float:
        inputs.write("edited.cpp", inputs.kernel + f'extern "C" const long unseen = {time.time_ns()};\n')
        return timer(inputs)
    return after_an_edit


def time_run(inputs: Inputs) -> float:
    return typed(" ".join(inputs.run_arguments("copy")), exits=10)(inputs)


def time_check(inputs: Inputs) -> float:
    typed("run sized --mode port --backend command -B run=checker --workspace copy")(inputs)
    return float((inputs.folder / "copy/phases/1-port/attempts/001/stream.log").read_text())


def time_serve(inputs: Inputs) -> float:
    """From its start to the workspace's page."""
    start = time.perf_counter()
    with subprocess.Popen([inputs.opsmith, "serve", "done", "--port", "0", "--quiet"], cwd=inputs.folder,
                          stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout is not None
        address = re.findall(r"http://[\d.:]+/", server.stdout.readline())[0]
        for page in ("", "index.json"):
            urllib.request.build_opener(urllib.request.ProxyHandler({})).open(address + page).read()
        taken = time.perf_counter() - start
        server.terminate()
    return taken


def row(line: str, grows: str = "", fresh: str = "") -> Row:
    words = line.split()
    return Row(" ".join(words[:2 if words[0] in ("mfu", "kb", "workflow", "conformance") else 1]), grows,
               typed(line, fresh))


ROWS = [
    Row("verify", "rows", edited(typed("verify sized --kernel edited.cpp")), compiler_floor, repeats=5),
    Row("check", "rows", time_check, compiler_floor, repeats=3),
    Row("run", "attempts", time_run, compiler_floor, lambda scale: ATTEMPTS * scale, 1),
    Row("batch", "operators", typed("batch night.yaml --out copy"), compiler_floor, lambda scale: OPERATORS * scale, 1),
    Row("doctor", "", typed("doctor"), compiler_floor, repeats=3),
    Row("import", "layers", typed("import model.py --out copy"), torch_floor, repeats=1),
    Row("serve", "attempts", time_serve),
    row("status done", "attempts"),
    row("decide copy deliver --no-resume", "attempts", "waiting"),
    row("resume copy", "attempts", "decided"),
    row("finalize copy", "attempts", "done"),
    row("export done --out copy", "attempts"),
    row("report done --out report.html", "attempts"),
    row("audit done --hw 950PR", "attempts"),
    row("conformance capture done --out again.json", "attempts"),
    row("conformance diff snapshot.json snapshot.json", "attempts"),
    row("init copy"),
    row("manual"),
    row("complete -- run op --backend c"),
    row("lint tree", "files"),
    row("inventory inventory.json", "entries"),
    row("workflow check long.yaml", "states"),
    row("workflow graph long.yaml", "states"),
    row("workflow facts"),
    row("mfu ceiling --hw 950PR --op matmul --dims M=77,K=4096,N=4096 --dtype bf16"),
    row("mfu layer --hw H200 --dims B=2,S=8192,H=40,D=128 --dtype bf16 --training"),
    row("mfu inject timed.json --hw 950PR --op matmul", "cases"),
    row("mfu compare timed.json --hw 950PR --op matmul", "cases"),
    row("mfu calibrate"),
    row("mfu profiles"),
    row("kb list", "lessons"),
    row("kb search a tile for several streams", "lessons"),
    row("kb show lesson-7", "lessons"),
    row("kb promote lesson-7", "lessons"),
    row("kb reject lesson-8", "lessons"),
    row("kb add --text word{unseen}", "lessons"),
    row("kb scan candidate.md --source tree", "files"),
]


def listed_commands(opsmith: str, group: str = "") -> list[str]:
    shown = subprocess.run([opsmith, *group.split(), "--help"], capture_output=True, text=True, check=True).stdout
    names = re.findall(r"^  ([a-z]+) {2,}", shown.partition("Subcommands:")[2], re.M)
    return [leaf for name in names for leaf in listed_commands(opsmith, f"{group} {name}".strip())] or [group]


def compare(each: Row, inputs: Inputs) -> tuple[float, float]:
    """The least time, and that over the floor's least, taken in turns."""
    os.environ["OPSMITH_KB"] = str(inputs.folder / "lessons")
    pairs = [(each.timer(inputs), each.floor(inputs)) for _ in range(each.repeats)]
    ours, floor = min(pair[0] for pair in pairs), min(pair[1] for pair in pairs)
    return ours, ours / (floor * each.floors(inputs.scale))


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("names", nargs="*", help="the commands to time (default: all)")
    arguments = parser.parse_args()
    if missing := set(listed_commands(arguments.opsmith)) - {each.command for each in ROWS}:
        raise SystemExit(f"not timed: {', '.join(sorted(missing))}")
    ratios = []
    with tempfile.TemporaryDirectory() as folder:
        os.environ["OPSMITH_KB"] = f"{folder}/no-lessons"
        sizes = [Inputs(arguments.opsmith, Path(folder, str(scale)), scale) for scale in (1, 10)]
        print(f"{'command':21}{'floor':10}{'usual size':21}ten times the")
        for each in (each for each in ROWS if not arguments.names or each.command.split()[0] in arguments.names):
            if each.floor is torch_floor and "OPSMITH_PYTHON" not in os.environ:
                print(f"{each.command:21}not timed: set OPSMITH_PYTHON")
                continue
            results = [compare(each, inputs) for inputs in sizes[:2 if each.grows else 1]]
            ratios.append((max(ratio for _, ratio in results), each.command))
            cells = [f"{ours * 1e3:7.1f} ms {ratio:5.2f}x   " for ours, ratio in results]
            print(f"{each.command:21}{each.floor.__name__.split('_')[0]:10}{''.join(cells)}{each.grows}", flush=True)
    print("worst:", ", ".join(f"{command} {ratio:.1f}x" for ratio, command in sorted(ratios, reverse=True)[:3]))


if __name__ == "__main__":
    main()
