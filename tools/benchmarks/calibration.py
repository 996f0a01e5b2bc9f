#!/usr/bin/env python3
"""The calibrated fp32 peak beside the best that OpenBLAS's sgemm reaches (Debian's libopenblas0).

A true peak is at least OpenBLAS's rate and at most 1.25 times it.
"""

import array
import ctypes
import ctypes.util
import json
import os
import subprocess
import tempfile
import time

from verifying import argument_parser, openblas_settings


def calibrate(opsmith: str, threads: int, cache: str) -> tuple[float, bool, float]:
    """GFLOP/s, whether the machine was busy, and the seconds that the command took."""
    start = time.perf_counter()
    output = subprocess.check_output([opsmith, "mfu", "calibrate", "--threads", str(threads), "--json", "--quiet"],
                                     env={**os.environ, "OPSMITH_CACHE": cache})
    profile = json.loads(output)
    return profile["matrix_tflops"]["fp32"] * 1e3, profile["disturbed"], time.perf_counter() - start


def sgemm_gflops(blas: ctypes.CDLL, threads: int, n: int) -> float:
    blas.openblas_set_num_threads(threads)
    matrices = [array.array("f", [0.5]) * (n * n) for _ in range(3)]
    a, b, c = (ctypes.c_void_p(matrix.buffer_info()[0]) for matrix in matrices)
    row_major, plain = 101, 111
    best = float("inf")
    for _ in range(20):
        start = time.perf_counter()
        blas.cblas_sgemm(row_major, plain, plain, n, n, n, ctypes.c_float(1), a, n, b, n, ctypes.c_float(0), c, n)
        best = min(best, time.perf_counter() - start)
    return 2 * n**3 / best / 1e9


def main() -> None:
    parser = argument_parser(__doc__)
    opsmith = parser.parse_args().opsmith
    os.environ.update(openblas_settings())
    blas = ctypes.CDLL(ctypes.util.find_library("openblas") or "libopenblas.so.0")
    blas.openblas_get_config.restype = ctypes.c_char_p
    print(blas.openblas_get_config().decode())
    for threads in sorted({1, len(os.sched_getaffinity(0))}):
        with tempfile.TemporaryDirectory() as cache:
            peak, disturbed, first = calibrate(opsmith, threads, cache)
            cached = calibrate(opsmith, threads, cache)[2]
        peer = max(sgemm_gflops(blas, threads, n) for n in (768, 1536))
        print(f"threads {threads}: peak {peak:.1f} GFLOP/s{' (disturbed)' * disturbed}, OpenBLAS {peer:.1f}, "
              f"ratio {peak / peer:.2f}; calibrating took {first:.2f} s, and {cached * 1e3:.0f} ms once cached")


if __name__ == "__main__":
    main()
