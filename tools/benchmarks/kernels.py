#!/usr/bin/env python3
"""The optimized example kernels beside PyTorch and OpenBLAS, and against their ceilings.

Needs PyTorch in the Python that OPSMITH_PYTHON names, and OpenBLAS (Debian's libopenblas0).
A kernel and its peers are timed in turns in one process, on the same pinned cores and the same tensors,
with allocation kept out. The share of the ceiling comes from `opsmith verify`.
"""

import argparse
import ctypes
import ctypes.util
import importlib
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from verifying import argument_parser, openblas_settings

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
FLAGS = "-std=c++20 -O3 -march=native -fopenmp -fno-math-errno -fPIC -shared".split()
EPS = 1e-5

Call = Callable[[], Any]
Sizes = dict[str, int]


@dataclass
class Kernel:
    op: str
    backward: bool
    tensors: dict[str, list[str]]  # each one's shape, in the order of op::Args
    shapes: list[Sizes]  # the first is the one that it was tuned for

    @property
    def name(self) -> str:
        return self.op + ("-backward" if self.backward else "")

    @property
    def folder(self) -> Path:
        return EXAMPLES / self.op / ("optimized-backward" if self.backward else "optimized")


def grids(*shapes: tuple[int, int]) -> list[Sizes]:
    return [{"rows": rows, "cols": cols} for rows, cols in shapes]


GRID, ROW = ["rows", "cols"], ["cols"]
NORM_SHAPES = grids((512, 4096), (2048, 4096), (3001, 777))
SOFTMAX_SHAPES = grids((1024, 1024), (2048, 4096), (3001, 777))
KERNELS = [
    Kernel("rmsnorm", False, {"x": GRID, "weight": ROW, "y": GRID}, NORM_SHAPES),
    Kernel("rmsnorm", True, {"x": GRID, "weight": ROW, "grad_y": GRID, "grad_x": GRID, "grad_weight": ROW},
           NORM_SHAPES),
    Kernel("softmax", False, {"x": GRID, "y": GRID}, SOFTMAX_SHAPES),
    Kernel("softmax", True, {"x": GRID, "grad_y": GRID, "grad_x": GRID}, SOFTMAX_SHAPES),
    Kernel("gelu", False, {"x": ["n"], "y": ["n"]}, [{"n": 1048576}, {"n": 300007}]),
    Kernel("matmul", False, {"a": ["M", "K"], "b": ["K", "N"], "c": ["M", "N"]},
           [dict(zip("MKN", sizes)) for sizes in [(512, 512, 512), (1024, 1024, 1024), (383, 1001, 645)]]),
]


def build(kernel: Kernel, folder: Path) -> ctypes.CDLL:
    fields = [f"float* {name};" for name in kernel.tensors] + [f"int64_t {name};" for name in kernel.shapes[0]]
    fields += ["double eps;"] * (kernel.op == "rmsnorm") + ["void* stream;", "void* workspace;"]
    (folder / "op.h").write_text("#pragma once\n#include <stddef.h>\n#include <stdint.h>\n"
                                 f"namespace op {{ using real = float; struct Args {{ {' '.join(fields)} }}; }}\n")
    library = folder / f"{kernel.name}.so"
    subprocess.run(["g++", *FLAGS, "-iquote", folder, *kernel.folder.glob("*.cpp"), "-o", library], check=True)
    return ctypes.CDLL(str(library))


def bind(torch: Any, kernel: Kernel, library: ctypes.CDLL, sizes: Sizes, tensors: dict[str, Any]) -> Call:
    words = [tensor.data_ptr() for tensor in tensors.values()] + list(sizes.values())
    if kernel.op == "rmsnorm":
        words.append(int.from_bytes(bytes(ctypes.c_double(EPS)), sys.byteorder))
    args = (ctypes.c_int64 * (len(words) + 2))(*words)
    workspace = torch.empty(library.workspace_bytes(args) if hasattr(library, "workspace_bytes") else 0,
                            dtype=torch.uint8)
    args[-1] = workspace.data_ptr()
    return lambda: (library.kernel(args), workspace)


def openblas_product(tensors: dict[str, Any], sizes: Sizes) -> Call:
    # Deep binding, or the name would resolve to the BLAS that PyTorch has loaded.
    sgemm = ctypes.CDLL(ctypes.util.find_library("openblas") or "libopenblas.so.0", os.RTLD_DEEPBIND).cblas_sgemm
    out = tensors["c"].clone()
    a, b, c = (ctypes.c_void_p(tensor.data_ptr()) for tensor in (tensors["a"], tensors["b"], out))
    m, k, n = sizes.values()
    row_major, plain = 101, 111
    return lambda: (sgemm(row_major, plain, plain, m, n, k, ctypes.c_float(1), a, k, b, n, ctypes.c_float(0), c, n),
                    out)[1]


def peers(torch: Any, kernel: Kernel, t: dict[str, Any], sizes: Sizes) -> dict[str, Call]:
    """Each returns the kernel's first output."""
    functional = torch.nn.functional
    if kernel.op == "matmul":
        return {"PyTorch": lambda: t["a"] @ t["b"], "OpenBLAS": openblas_product(t, sizes)}
    inputs = [t[name].detach().requires_grad_(kernel.backward) for name in ("x", "weight") if name in t]
    forward: Call = {"rmsnorm": lambda: functional.rms_norm(inputs[0], [sizes["cols"]], inputs[1], EPS),
                     "softmax": lambda: torch.softmax(inputs[0], -1),
                     "gelu": lambda: functional.gelu(inputs[0])}[kernel.op]
    if not kernel.backward:
        return {"PyTorch": forward}
    # Our gradients start from x. PyTorch's start from what its forward pass saved, which is less work.
    saved = forward()
    return {"PyTorch, from x": lambda: torch.autograd.grad(forward(), inputs, t["grad_y"])[0],
            "PyTorch, from saved": lambda: torch.autograd.grad(saved, inputs, t["grad_y"], retain_graph=True)[0]}


def median_us(calls: dict[str, Call], seconds: float) -> dict[str, float]:
    times: dict[str, list[float]] = {name: [] for name in calls}
    end = time.perf_counter() + seconds
    while time.perf_counter() < end or len(times["ours"]) < 9:
        for name, call in calls.items():
            # The first call of a turn refills the caches, and outlasts the spinning of the last one's threads.
            call()
            for _ in range(3):
                start = time.perf_counter()
                call()
                times[name].append((time.perf_counter() - start) * 1e6)
    return {name: statistics.median(samples) for name, samples in times.items()}


def share_of_ceiling(opsmith: str, kernel: Kernel, sizes: Sizes, threads: int, folder: Path) -> str:
    op = shutil.copytree(EXAMPLES / kernel.op, folder / kernel.op, dirs_exist_ok=True) / "op.yaml"
    text = re.sub(r"^cases:.*\n(  - .*\n)+", f"cases: [{json.dumps(sizes)}]\n", op.read_text(), flags=re.M)
    op.write_text(re.sub(r"^dtypes:.*", "dtypes: [fp32]", text, flags=re.M))
    command = [opsmith, "verify", str(op.parent), "--kernel", str(kernel.folder), "--threads", str(threads), "--json"]
    result = subprocess.run(command + ["--mode", "backward"] * kernel.backward, capture_output=True, text=True)
    if result.returncode != 0:
        sys.exit(f"{kernel.name} {sizes} was refused:\n{result.stderr}{result.stdout}")
    (case,) = json.loads(result.stdout)["mfu_ceiling"]["per_case"].values()
    return (f"verify: {case['measured_us']:.0f} us, gap_to_achievable {case['gap_to_achievable']:.2f} "
            f"({case['limited_by']}), {case['measured_us'] / case['floor_us']:.2f}x the floor")


def benchmark(options: argparse.Namespace, kernel: Kernel, folder: Path) -> None:
    torch = importlib.import_module("torch")
    library = build(kernel, folder)
    for index, sizes in enumerate(kernel.shapes[:1] if options.tuned_only else kernel.shapes):
        tensors = {name: torch.randn([sizes[dim] for dim in shape]) for name, shape in kernel.tensors.items()}
        ours, others = bind(torch, kernel, library, sizes, tensors), peers(torch, kernel, tensors, sizes)
        ours()
        output = next(tensors[name] for name in ("y", "grad_x", "c") if name in tensors)
        for call in others.values():
            torch.testing.assert_close(output, call(), rtol=1e-3, atol=1e-4 * float(output.abs().max()))
        us = median_us({"ours": ours, **others}, options.seconds)
        columns = [f"{kernel.name:17}{'x'.join(map(str, sizes.values())):15}{'untuned' if index else 'tuned':8}"
                   f"{us['ours']:7.0f} us"]
        columns += [f"{us[name] / us['ours']:.2f}x {name} ({us[name]:.0f} us)" for name in others]
        if not options.no_verify:
            columns.append(share_of_ceiling(options.opsmith, kernel, sizes, options.threads, folder))
        print(" | ".join(columns), flush=True)


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("names", nargs="*", help="such as softmax-backward (default: all)")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--seconds", type=float, default=0.5, help="to spend timing each shape")
    parser.add_argument("--tuned-only", action="store_true")
    parser.add_argument("--no-verify", action="store_true")
    options = parser.parse_args()
    threads = str(options.threads)
    settings = {"OMP_NUM_THREADS": threads, "MKL_NUM_THREADS": threads, "OPENBLAS_NUM_THREADS": threads,
                "MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": "4000000000",
                # An idle pool must not spin through another library's turn.
                "OPENBLAS_THREAD_TIMEOUT": "18", "KMP_BLOCKTIME": "1", **openblas_settings()}
    if not settings.items() <= os.environ.items():
        python = os.environ.get("OPSMITH_PYTHON", sys.executable)
        os.execvpe(python, [python, *sys.argv], {**os.environ, **settings})
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:options.threads])
    print(f"PyTorch {importlib.import_module('torch').__version__}; threads: {threads}; above 1x, ours is faster")
    with tempfile.TemporaryDirectory() as folder:
        for kernel in KERNELS:
            if kernel.name in options.names or not options.names:
                benchmark(options, kernel, Path(folder))


if __name__ == "__main__":
    main()
