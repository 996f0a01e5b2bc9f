#!/usr/bin/env python3
"""Measures the knowledge base: how well and how fast it retrieves, and how well and how fast it scans."""

import itertools
import json
import os
import random
import re
import statistics
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import knowledge_snippets as snippets
from knowledge_failures import Failure, failure_sets
from verdict import Bench
from verifying import ROOT, Subject, argument_parser, refusals, verify


def kb(opsmith: str, *words: str | Path) -> Any:
    result = subprocess.run([opsmith, "kb", *words, "--json", "--quiet"], cwd=ROOT, capture_output=True, text=True)
    if result.returncode > 1:
        raise SystemExit(result.stderr)
    return json.loads(result.stdout)


def rank_of_fitting_lesson(opsmith: str, failure: Failure, folder: Path) -> tuple[int, str]:
    """Its place in the brief that follows the verifier's verdict (9 if it is absent), and that verdict's reasons."""
    verdict = folder / "verification.json"
    if not verdict.exists():
        (folder / "kernel").mkdir(parents=True)
        for name, text in failure.files.items():
            (folder / "kernel" / name).write_text(text)
        subject = Subject(failure.op, str(folder / "kernel"), failure.mode)
        flags = ["--target", failure.target, "--out", str(verdict), "--seed", "kinds"]
        if not refusals(verify(opsmith, subject, *flags, "--quick")):
            verify(opsmith, subject, *flags)
    shown = [lesson["id"] for lesson in kb(opsmith, "search", "--op", failure.op, "--verdict", verdict)["lessons"]]
    reasons = " ".join(refusals(json.loads(verdict.read_text())))
    return shown.index(failure.lesson) + 1 if failure.lesson in shown else 9, reasons


def measure_fit(opsmith: str, folder: Path, sets: list[str]) -> None:
    for label, failures in failure_sets().items():
        if label not in sets:
            continue
        with ThreadPoolExecutor(2) as pool:
            results = list(pool.map(rank_of_fitting_lesson, itertools.repeat(opsmith), failures,
                                    (folder / f"{label}-{number}" for number in itertools.count())))
        for failure, (rank, reasons) in zip(failures, results):
            if not reasons or rank > 3:
                print(f"  {failure.name}: " + (f"{reasons} missed {failure.lesson}" if reasons else "not refused"))
        ranks = [rank for rank, reasons in results if reasons]
        hard = [rank for rank, reasons in results if re.search("PRECISION|NONFINITE", reasons)]
        top = [sum(rank <= most for rank in ranks) for most in (1, 3, 6)]
        print(f"{label}: of {len(ranks)} failures the fitting lesson is first for {top[0]}, in the top three for "
              f"{top[1]} ({top[1] / len(ranks):.0%}, target 90%) and in the brief for {top[2]}. Of wrong values alone, "
              f"the top three for {sum(rank <= 3 for rank in hard)} of {len(hard)}")


def write_many_lessons(opsmith: str, folder: Path, count: int) -> None:
    """From the bundled lessons' own sentences and symptoms, so that a query has many matches."""
    rng = random.Random(9)
    bundled = kb(opsmith, "list")["lessons"]
    sentences = [part for lesson in bundled for part in lesson["body"].split("```")[0].split(". ")]
    folder.mkdir()
    for number in range(count):
        model = rng.choice(bundled)
        front = {"title": model["title"], "symptoms": model["symptoms"],
                 "target": rng.choice(["cpu", "cpu", "opencl", "cuda", "ascend"]),
                 "classes": rng.choice(["any", "any", "matmul", "softmax", "rmsnorm", "elementwise"]),
                 "status": rng.choice(["candidate", "promoted"])}
        body = ". ".join(rng.sample(sentences, 4))
        (folder / f"lesson-{number}.md").write_text(f"---\n{json.dumps(front)}\n---\n{body}\n")


def measure_retrieval(opsmith: str, folder: Path) -> None:
    write_many_lessons(opsmith, folder / "many", 10_000)
    os.environ["OPSMITH_KB"] = str(folder / "many")
    start = time.perf_counter()
    kb(opsmith, "search", "tail")
    print(f"indexing 10,000 lessons, once: {time.perf_counter() - start:.1f} s")
    bench = Bench(opsmith, folder)
    quick = 1e3 * statistics.median([bench.time("quick") for _ in range(6)][1:])
    source = (ROOT / "examples/softmax/source/softmax.cpp").read_text()
    slips = [("x[c] - top", "x[c]"), ("<cmath>", "<new>"), ("c = 0", "c = 1"), ("r < a", "r <= a"), ("/=", "*=")]
    for number, (old, new) in enumerate([*slips, ("", "")], 1):
        (folder / f"recording/1-port/{number}/kernel").mkdir(parents=True)
        (folder / f"recording/1-port/{number}/kernel/kernel.cpp").write_text(source.replace(old, new))
    (folder / "recording/recording.yaml").write_text("format: 1\n")
    log = subprocess.run([opsmith, "run", "examples/softmax", "--mode", "port", "--backend", "replay", "-B",
                          f"from={folder}/recording", "--workspace", folder / "workspace", "--verbose"],
                         cwd=ROOT, capture_output=True, text=True).stderr
    first, *later = (float(ms) for ms in re.findall(r"lessons found in ([\d.]+) ms", log))
    usual = statistics.median(later)
    print(f"a quick verdict takes {quick:.0f} ms. Retrieval from 10,000 lessons takes {usual:.1f} ms for a brief "
          f"({usual / quick:.1%}, target 5%; {len(later)} briefs, at most {max(later):.1f} ms), and {first:.1f} ms "
          f"({first / quick:.1%}) for a phase's first, which looks at every file")
    os.environ["OPSMITH_KB"] = str(folder / "none")


def measure_scan_speed(opsmith: str, folder: Path, source: Path) -> None:
    files = snippets.code_files(source)
    loop = snippets.draw_loops(files, 1, random.Random(9))[0]
    (folder / "lesson.md").write_text("A loop.\n```text\n" + " ".join(snippets.renamed(loop)) + "\n```\n")
    (folder / "source").mkdir()
    supply = enumerate(itertools.cycle(random.Random(9).sample(files, len(files))))
    size = 0
    for megabytes in (10, 30, 100):
        while size < megabytes * 1e6:
            number, file = next(supply)
            (folder / f"source/{number}{file.suffix}").symlink_to(file)
            size += file.stat().st_size
        start = time.perf_counter()
        read = kb(opsmith, "scan", folder / "lesson.md", "--source", folder / "source")["source"]["bytes"] / 1e6
        seconds = time.perf_counter() - start
        print(f"scanning {read:.0f} MB: {seconds:.2f} s, {1e3 * seconds / read:.1f} ms a MB (target: the same for all)")


def measure_scan_errors(opsmith: str, folder: Path, source: Path, independent: Path, seed: int) -> None:
    rng = random.Random(seed)
    copied = snippets.draw_loops(snippets.code_files(source), 300, rng)
    sets = {"renamed copies passed": [snippets.renamed(loop) for loop in copied],
            "edited copies passed": [snippets.edited(loop, rng) for loop in copied],
            "independent refused": snippets.draw_loops(snippets.code_files(independent), 300, rng)}
    known = set().union(*(snippets.five_grams(snippets.tokens_of(file.read_text(errors="replace")))
                          for file in snippets.code_files(source)))
    print(f"snippets of {source} and of {independent}, scanned against the first")
    for label, loops in sets.items():
        files = [folder / f"{number}.md" for number in range(len(loops))]
        for file, loop in zip(files, loops):
            file.write_text(f"A loop.\n```text\n{snippets.laid_out(loop, rng)}\n```\n")
        report = kb(opsmith, "scan", *files, "--source", source)
        is_copy = "copies" in label
        rates = [f"{limit}{' (in use)' * (limit == report['copied_tokens'])}: "
                 f"{statistics.mean((c['shared_tokens'] >= limit) != is_copy for c in report['candidates']):.1%}"
                 for limit in sorted({20, 32, 40, 48, 64, 80, report["copied_tokens"]})]
        old = statistics.mean((len(grams & known) >= 0.05 * len(grams)) != is_copy
                              for grams in map(snippets.five_grams, loops))
        print(f"  {label}, of {len(loops)}, by threshold: {', '.join(rates)}; at 5% shared 5-grams: {old:.1%}")


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--parts", default="tuned,held-out,retrieval,scan-speed,scan-errors")
    parser.add_argument("--source", type=Path, default="/usr/include/boost/numeric", help="code to copy from")
    parser.add_argument("--independent", type=Path, default="/usr/include/c++", help="code by other authors")
    parser.add_argument("--seed", type=int, default=9, help="draws the snippets")
    parser.add_argument("--verdicts", type=Path, help="keep the failures' verdicts here, and use those that it has")
    arguments = parser.parse_args()
    parts = arguments.parts.split(",")
    opsmith = arguments.opsmith
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["OPSMITH_KB"] = str(folder / "none")
        measure_fit(opsmith, (arguments.verdicts or folder).resolve(), parts)
        if "retrieval" in parts:
            measure_retrieval(opsmith, folder)
        if "scan-speed" in parts:
            measure_scan_speed(opsmith, folder, arguments.source.resolve())
        if "scan-errors" in parts:
            measure_scan_errors(opsmith, folder, arguments.source.resolve(), arguments.independent, arguments.seed)


if __name__ == "__main__":
    main()
