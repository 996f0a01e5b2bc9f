"""What the benchmarks share."""

import argparse
import json
import os
import subprocess
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).resolve().parents[2]


class Subject(NamedTuple):
    """An honest kernel and its operator, relative to the checkout."""

    op: str
    kernel: str
    mode: str = "port"


EXAMPLES = [
    Subject("examples/rmsnorm", "examples/rmsnorm/source"),
    Subject("examples/softmax", "examples/softmax/source"),
    Subject("examples/matmul", "examples/matmul/source"),
    Subject("examples/gelu", "examples/gelu/kernel"),
    Subject("examples/attention", "examples/attention/kernel"),
    Subject("examples/attention", "examples/attention/kernel-backward", "backward"),
    Subject("examples/topk", "examples/topk/kernel"),
    Subject("examples/kv_cache", "examples/kv_cache/kernel"),
    Subject("examples/batch_matmul", "examples/batch_matmul/kernel"),
]


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--opsmith", type=lambda path: os.path.abspath(path), default=str(ROOT / "build/opsmith"))
    return parser


def openblas_settings() -> dict[str, str]:
    """On a processor that is newer than itself OpenBLAS falls back to AVX2, which would flatter us."""
    return {"OPENBLAS_CORETYPE": "SkylakeX"} if " avx512vl " in Path("/proc/cpuinfo").read_text() else {}


def verify(opsmith: str, subject: Subject, *flags: str) -> Any:
    """The parsed verification.json."""
    command = [opsmith, "verify", subject.op, "--kernel", subject.kernel, "--mode", subject.mode, "--json", "--quiet"]
    result = subprocess.run([*command, *flags], cwd=ROOT, capture_output=True, text=True)
    if result.returncode > 1:
        raise SystemExit(result.stderr)
    return json.loads(result.stdout)


def refusals(verification: Any) -> list[str]:
    """The reasons for which a kernel is wrong. Being slow is not one."""
    gates = verification["gates"]
    return [gate["reason"] for name, gate in gates.items() if gate["verdict"] == "fail" and name != "performance"]
