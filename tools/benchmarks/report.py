#!/usr/bin/env python3
"""Times `opsmith report` and `serve` on one real workspace and on batches of copies of it, and their pages in Chromium.

The floor is a Python program that only parses the files that a report draws on.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path
from typing import Callable

from chromium import Chromium, leave_network
from verifying import ROOT, argument_parser

FLOOR = """
import json, pathlib, sys
for journal in pathlib.Path(sys.argv[1]).glob(sys.argv[2] + "state_transitions.jsonl"):
    [json.loads(line) for line in journal.read_text().splitlines()]
    [json.loads(file.read_text()) for file in journal.parent.glob("phases/*/attempts/*/verification.json")]
    [file.read_bytes() for file in journal.parent.glob("phases/*/attempts/*/kernel/*")]
    evidence = list(journal.parent.glob("phases/*/attempts/*/evidence.json"))
    [json.loads(file.read_text()) for file in evidence[:int(sys.argv[3])]]
"""


def best_seconds(work: Callable[[], object], repeats: int) -> float:
    def once() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start
    return min(once() for _ in range(repeats))


def quietly(*command: str | Path) -> None:
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def make_batch(workspace: Path, folder: Path, size: int) -> None:
    """Hard links make the copies cheap, and the report reads each of them all the same."""
    unread = shutil.ignore_patterns(".git", "recording", "*.md", "*.log", "meta.json", "result.json")
    ops = [{"name": f"op-{i}", "status": "PASS", "workspace": f"op-{i}", "target": "cpu", "us": 100 + i * 37 % 900,
            "ratio": 1 + i % 7, "share_of_ceiling": i * 13 % 100 / 100} for i in range(size)]
    for i in range(size):
        shutil.copytree(workspace, folder / f"op-{i}", ignore=unread, copy_function=os.link)
    totals = {"ops": size, "passed": size}
    (folder / "summary.json").write_text(json.dumps({"format": 1, "name": "copies", "totals": totals, "ops": ops}))


def time_writing(opsmith: str, title: str, folder: Path, count: int, repeats: int) -> None:
    pattern, evidence_files = "*/" * (count > 1), str(max(1000 // count, 1))  # as Allowance::among has it
    ours = best_seconds(lambda: quietly(opsmith, "report", folder), repeats)
    floor = best_seconds(lambda: quietly("/usr/bin/python3", "-c", FLOOR, folder, pattern, evidence_files), repeats)
    size = (folder / "report.html").stat().st_size
    print(f"report, {title}: {ours * 1e3:.0f} ms for {size / 2**20:.2f} MiB; Python only parsing its files: "
          f"{floor * 1e3:.0f} ms; ratio {ours / floor:.2f}", flush=True)


def time_pages(browser: Chromium, title: str, url: str, views: dict[str, str]) -> None:
    def visit(address: str) -> float:
        browser.evaluate("location.hash = ''")
        browser.settle()
        start = time.perf_counter()
        browser.evaluate(f"location.hash = {json.dumps(address)}")
        browser.settle()
        browser.evaluate("document.body.offsetHeight")
        return time.perf_counter() - start

    def load() -> None:
        browser.open(url)
        browser.evaluate("document.body.offsetHeight")

    figures = {"load": best_seconds(load, 3)}
    figures |= {name: min(visit(address) for _ in range(3)) for name, address in views.items()}
    print(f"Chromium, {title}: " + ", ".join(f"{name} {seconds * 1e3:.0f} ms" for name, seconds in figures.items()))


def time_browsing(opsmith: str, folder: Path, size: int) -> None:
    views = {"sort": "sort=-ratio", "show all rows": "all=1", "open an operator": f"op=op-{size - 1}"}
    browser = Chromium()
    time_pages(browser, "one workspace", (folder / "ws/report.html").as_uri(), {})
    time_pages(browser, f"{size} operators", (folder / f"{size}/report.html").as_uri(), views)
    with subprocess.Popen([opsmith, "serve", folder / str(size), "--port", "8377"], stdout=subprocess.PIPE) as server:
        assert server.stdout is not None and server.stdout.readline()
        time_pages(browser, f"{size} operators, served", "http://127.0.0.1:8377/", views)
        browser.close()
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        poll = best_seconds(lambda: direct.open("http://127.0.0.1:8377/index.json").read(), 5)
        print(f"serve, {size} operators: {poll * 1e3:.0f} ms for each of a page's polls")
        server.terminate()


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--operators", type=int, default=1000, help="in the large batch")
    parser.add_argument("--browse", type=Path, help="only time the pages in this folder, which a run has filled")
    arguments = parser.parse_args()
    opsmith, size = arguments.opsmith, arguments.operators
    if arguments.browse:
        leave_network()
        return time_browsing(opsmith, arguments.browse, size)
    with tempfile.TemporaryDirectory() as name:
        folder, example = Path(name), ROOT / "examples/rmsnorm"
        quietly(opsmith, "run", example, "--mode", "port,optimize,backward", "--backend", "replay", "-B",
                f"from={example}/recording", "--workspace", folder / "ws", "--quiet")
        time_writing(opsmith, "one workspace", folder / "ws", 1, 10)
        for count in (size // 10, size):
            make_batch(folder / "ws", folder / str(count), count)
            time_writing(opsmith, f"{count} operators", folder / str(count), count, 2)
        subprocess.run([sys.executable, *sys.argv, "--browse", folder], check=True)


if __name__ == "__main__":
    main()
