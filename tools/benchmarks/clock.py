#!/usr/bin/env python3
"""What a verdict adds to a time that is known, and how near the plainest loop over memory comes to its ceiling."""

import statistics
import tempfile
from pathlib import Path
from typing import Any

from verifying import Subject, argument_parser, verify

OPERATOR = """name: twice
class: elementwise
dims: {{n: {{min: 1, max: {n}}}}}
inputs: {{x: {{shape: [n]}}}}
outputs: {{y: {{shape: [n]}}}}
flops: n
cases: [{{n: {n}}}]
reference: reference.cpp
"""
LOOP = "for (int64_t i = 0; i < a.n; ++i) a.y[i] = 2 * a.x[i];"
KERNEL = """#include <chrono>
#include "op.h"
extern "C" void kernel(const op::Args& a) {{
  const auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(a.n == {n} ? {us} : 0);
  {loop}
  while (std::chrono::steady_clock::now() < end) {{}}
}}
"""
KNOWN_US = 2000


def ceiling(opsmith: str, folder: Path, n: int, us: int) -> Any:
    """Of a loop that then waits until `us` have passed since it began."""
    (folder / "op").mkdir(exist_ok=True)
    (folder / "op/op.yaml").write_text(OPERATOR.format(n=n))
    (folder / "op/reference.cpp").write_text(f'#include "op.h"\nvoid reference(const op::Args& a) {{ {LOOP} }}\n')
    (folder / "kernel.cpp").write_text(KERNEL.format(n=n, us=us, loop=LOOP))
    verification = verify(opsmith, Subject(str(folder / "op"), str(folder / "kernel.cpp")), "--threads", "1")
    (case,) = verification["mfu_ceiling"]["per_case"].values()
    return case


def main() -> None:
    opsmith = argument_parser(__doc__).parse_args().opsmith
    with tempfile.TemporaryDirectory() as folder:
        for mebibytes in (8, 16, 24):
            def median(us: int, field: str) -> float:
                return float(statistics.median(ceiling(opsmith, Path(folder), mebibytes << 17, us)[field]
                                               for _ in range(5)))
            print(f"{mebibytes} MiB of tensors: a call of {KNOWN_US} us reads as {median(KNOWN_US, 'measured_us'):.0f} "
                  f"us; the loop alone has a gap_to_achievable of {median(0, 'gap_to_achievable'):.2f}", flush=True)


if __name__ == "__main__":
    main()
