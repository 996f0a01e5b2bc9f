"""Inputs for every command, at their usual size or a multiple of it. Nothing in opsmith was tuned to them."""

import json
import shutil
import subprocess
from pathlib import Path

from verifying import ROOT

# Writes a kernel that no cache has seen.
AGENT = """#!/bin/bash
cat >kernel/kernel.cpp <<END
{kernel}
extern "C" const int unseen = $RANDOM$((RANDOM % 1000));
END
{more}
"""
WORKFLOW = """format: 1
name: attempts
start: prepare
states:
  prepare: {{action: reference, next: [{{to: write}}]}}
  write: {{role: worker, cap: {{visits: {attempts}, to: ask}}, next: [{{to: measure}}]}}
  measure: {{action: measure, next: [{{to: write}}]}}
  ask: {{ask: "Deliver?", choices: {{deliver: {{to: finalize}}}}}}
  finalize: {{action: finalize, next: [{{when: best.delivered, to: archive}}, {{to: refused}}]}}
  archive: {{action: archive, next: [{{to: accepted}}]}}
  accepted: {{end: accepted}}
  refused: {{end: refused}}
"""
MODEL = """import torch
rows, cols = 64, 256
class Model(torch.nn.Sequential):
    def __init__(self, cols):
        super().__init__(*(part for _ in range({layers}) for part in (torch.nn.Linear(cols, cols), torch.nn.Mish())))
    def forward(self, x):
        return super().forward(x)
def get_inputs(): return [torch.randn(rows, cols)]
def get_init_inputs(): return [cols]
"""
ATTEMPTS = 3
OPERATORS = 4


class Inputs:
    def __init__(self, opsmith: str, folder: Path, scale: int) -> None:
        self.opsmith, self.folder, self.scale = opsmith, folder, scale
        folder.mkdir()
        self.write_operators()
        self.write_texts()
        self.run(*self.run_arguments("waiting"), exits=10)
        self.copy("waiting", "decided")
        self.run("decide", "decided", "deliver", "--no-resume")
        self.copy("decided", "done")
        self.run("resume", "done")
        self.run("conformance", "capture", "done", "--out", "snapshot.json")

    def run(self, *arguments: str, exits: int = 0) -> None:
        done = subprocess.run([self.opsmith, *arguments], cwd=self.folder, capture_output=True, text=True)
        if done.returncode != exits:
            raise SystemExit(f"opsmith {' '.join(arguments)} exited with {done.returncode}:\n{done.stderr}")

    def write(self, name: str, text: str) -> None:
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text)
        if text.startswith("#!"):
            (self.folder / name).chmod(0o755)

    def copy(self, source: str | Path, destination: str) -> None:
        shutil.rmtree(self.folder / destination, ignore_errors=True)
        shutil.copytree(self.folder / source, self.folder / destination, symlinks=True)

    def run_arguments(self, workspace: str) -> list[str]:
        flags = "--mode port --workflow port=attempts.yaml --backend command -B run=agent"
        return ["run", "op", *flags.split(), "--workspace", workspace]

    def write_operators(self) -> None:
        """`op` has the usual size, and `sized` grows."""
        self.run("init", "op")
        self.copy("op", "sized")
        declared = (self.folder / "op/op.yaml").read_text()
        self.write("sized/op.yaml", declared.replace("rows: 64", f"rows: {64 * self.scale}"))
        self.kernel = (self.folder / "op/kernel/kernel.cpp").read_text()
        self.write("agent", AGENT.format(kernel=self.kernel, more=""))
        self.write("checker", AGENT.format(kernel=self.kernel, more="TIMEFORMAT=%R; time opsmith check >/dev/null"))
        self.write("attempts.yaml", WORKFLOW.format(attempts=ATTEMPTS * self.scale))
        self.write("night.yaml", json.dumps({
            "defaults": {"mode": "port", "backend": "command", "options": {"run": "./agent"}},
            "ops": [{"op": "op", "name": f"op-{number}"} for number in range(OPERATORS * self.scale)]}))
        self.write("model.py", MODEL.format(layers=2 * self.scale))

    def write_texts(self) -> None:
        cases = [{"dims": {"M": 64 * (1 + number), "K": 512, "N": 512}, "dtype": "bf16", "us": 20 + number}
                 for number in range(10 * self.scale)]
        self.write("timed.json", json.dumps({"format": 1, "performance": {"cases": cases}}))
        steps = "".join(f"  step{n}: {{action: route, next: [{{when: best.exists, to: done}}, {{to: step{n + 1}}}]}}\n"
                        for n in range(12 * self.scale))
        self.write("long.yaml", f"format: 1\nname: long\nstart: step0\nstates:\n{steps}"
                                f"  step{12 * self.scale}: {{end: refused}}\n  done: {{end: refused}}\n")
        self.write("inventory.json", json.dumps([
            {"group": "C", "name": f"exp {number}", "root": "/usr/include", "file": "math.h", "pattern": "M_PI"}
            for number in range(20 * self.scale)]))
        for number in range(self.scale):
            self.copy(ROOT / "src/gates", f"tree/part{number}")
        for number in range(50 * self.scale):
            self.write(f"lessons/lesson-{number}.md",
                       f"---\ntarget: cpu\n---\nA tile of {number} rows suits a loop with {number % 17} streams.\n")
        self.write("candidate.md", "Keep the running sum of a long row in several registers.\n")
