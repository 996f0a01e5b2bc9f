#!/usr/bin/env python3
"""The times that `verify --target cuda` reports, beside those of NVIDIA's two profilers. It needs a GPU.

The target: a kernel of about 5 us reads within 10% of a profiler. Nsight Compute's figure is the verdict's own counter.
CUPTI's comes from torch.profiler, for the same source in a PyTorch program that flushes L2 before each call.
"""

import ctypes
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, Dict

from verifying import ROOT, Subject, argument_parser, refusals, verify

CALLS = 50
TWICE = {
    "op.yaml": """
name: twice
class: elementwise
dims: {n: {min: 4, max: 8388608, multiple_of: 4}}
inputs: {x: {shape: [n]}}
outputs: {y: {shape: [n]}}
flops: n
cases: [{n: 1024}, {n: 1048576}, {n: 2097152}, {n: 8388608}]
reference: reference.cpp
""",
    "reference.cpp": """#include "op.h"
void reference(const op::Args& a) {
  for (int64_t i = 0; i < a.n; ++i) a.y[i] = a.x[i] * 2;
}
""",
    "cuda/twice.cu": """#include "op.h"
__global__ void twice(const float4* x, float4* y, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count) return;
  const float4 v = x[i];
  y[i] = {2 * v.x, 2 * v.y, 2 * v.z, 2 * v.w};
}
extern "C" void kernel(const op::Args& a) {
  twice<<<(a.n / 4 + 255) / 256, 256, 0, static_cast<cudaStream_t>(a.stream)>>>(
      reinterpret_cast<const float4*>(a.x), reinterpret_cast<float4*>(a.y), a.n / 4);
}
""",
}


def build(kernel: Path, dims: Dict[str, int], flags: list[str], folder: Path) -> ctypes.CDLL:
    """For an operator from x to y, with an op.h of its own."""
    sizes = ", ".join(dims)
    (folder / "op.h").write_text("#include <stdint.h>\nnamespace op { struct Args { "
                                 f"const float* x; float* y; int64_t {sizes}; void* stream; }}; }}\n")
    library = folder / f"{kernel.parent.name}.so"
    subprocess.run(["nvcc", "-std=c++20", "-O3", *flags, "-shared", "-Xcompiler", "-fPIC", f"-I{folder}",
                    *map(str, kernel.glob("*.cu")), "-o", str(library)], check=True)
    return ctypes.CDLL(str(library))


def cupti_us(library: ctypes.CDLL, name: str, dims: Dict[str, int]) -> float:
    import torch

    x = torch.randn(*dims.values(), device="cuda")
    y = torch.empty_like(x)
    filler = torch.zeros(torch.cuda.get_device_properties(0).L2_cache_size, device="cuda")
    words = [x.data_ptr(), y.data_ptr(), *dims.values(), 0]
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        for _ in range(CALLS):
            filler.sum()
            torch.cuda.synchronize()
            library.kernel((ctypes.c_uint64 * len(words))(*words))
            torch.cuda.synchronize()
    return float(statistics.median(event.device_time for event in profile.events() if event.name.startswith(name)))


def beside(ours: float, theirs: Any) -> str:
    return f"{theirs:7.2f} ({ours / theirs - 1:+4.0%})" if theirs else f"{'-':>14}"


def compare(opsmith: str, op: Path, folder: Path) -> None:
    verdict = verify(opsmith, Subject(str(op), str(op / "cuda")), "--target", "cuda")
    if refusals(verdict):
        raise SystemExit(f"{op.name} is refused: {refusals(verdict)}")
    cases = verdict["performance"]["cases"]
    library = build(op / "cuda", cases[0]["dims"], verdict["provenance"]["device_flags"], folder)
    print(f"{op.name} on {verdict['provenance']['device']}")
    for case in cases:
        ncu = case.get("counters", {}).get("kernel_ns", 0) / 1e3
        cupti = cupti_us(library, op.name, case["dims"])
        print(f"  {case['name']:26} {case['us']:7.2f} us   CUPTI {beside(case['us'], cupti)}"
              f"   ncu {beside(case['us'], ncu)}   launch {case['launch_us']:.1f} us")


def main() -> None:
    opsmith = argument_parser(__doc__).parse_args().opsmith
    if not Path("/dev/nvidiactl").exists():
        print("this machine has no NVIDIA GPU")
        return
    python = os.environ.get("OPSMITH_PYTHON", sys.executable)
    if not os.environ.get("IS_OPSMITH_PYTHON"):
        os.execvpe(python, [python, *sys.argv], {**os.environ, "IS_OPSMITH_PYTHON": "1"})
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for file, text in TWICE.items():
            (folder / "twice" / file).parent.mkdir(exist_ok=True)
            (folder / "twice" / file).write_text(text)
        for op in (folder / "twice", ROOT / "examples/softmax"):
            compare(opsmith, op, folder)


if __name__ == "__main__":
    main()
