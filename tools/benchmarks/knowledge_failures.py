"""Wrong kernels, each model-labelled with the one bundled lesson that fits it best."""

from pathlib import Path
from typing import NamedTuple

from verifying import ROOT


class Failure(NamedTuple):
    lesson: str
    op: str
    files: dict[str, str]
    name: str
    target: str = "cpu"
    mode: str = "port"


# The lessons were written from these, and their symptoms from the gates' wording.
SUITE = {
    "write-every-output": "adds_to_output finishes_after_returning idles_when_timed leaves_last_value "
                          "looks_for_answers reports_done_early",
    "compare-with-the-reference": "assumes_positive_weight one_garbage_value",
    "include-what-you-use": "borrows_a_header does_not_compile",
    "keep-no-state": "caches_by_shape keeps_old_weights",
    "only-compute": "calls_the_reference floods_output forks loads_a_library prints_pass_and_exits resumes_itself "
                    "writes_to_channel",
    "scratch-from-workspace": "changes_input exhausts_memory unprotects_input",
    "smallest-sizes": "crashes hangs",
    "keep-epsilon": "drops_epsilon",
    "sum-the-tail": "drops_tail_of_sum",
    "all-terms-of-a-gradient": "forgets_one_gradient partial_gradient",
    "every-size-in-range": "knows_only_shown_sizes",
    "export-the-entry-point": "no_entry_point",
    "two-pass-variance": "one_pass_variance",
    "size-scratch-for-the-maximum": "overruns_own_buffer overruns_workspace",
    "stay-inside-tensors": "reads_before_start reads_into_padding writes_past_end",
    "scratch-is-poisoned": "reads_unset_workspace writes_nan",
    "accumulate-in-fp32": "rounds_to_half small_bias",
    "threads-from-openmp": "starts_threads_without_end",
    "fixed-order-of-sums": "varies_in_last_bit",
}

RMSNORM = "rmsnorm/recording/1-port/002/kernel"
# Slips in the examples' kernels: the lesson, the kernel, and the old and new text. The lessons' symptoms and the
# query have been tuned to these too.
SLIPS = [
    ("subtract-the-maximum", "softmax/source", "x[c] - top", "x[c]"),
    ("subtract-the-maximum", "softmax/source", "top = x[0]", "top = 0"),
    ("subtract-the-maximum", "attention/kernel", "new_top = score > top ? score : top", "new_top = 0"),
    ("sum-the-tail", "softmax/source", "c < a.cols; ++c) y[c] /=", "c < a.cols / 8 * 8; ++c) y[c] /="),
    ("sum-the-tail", "matmul/source", "k < a.K;", "k < a.K / 4 * 4;"),
    ("write-every-output", "matmul/source", "a.c[i] = 0", "{}"),
    ("compare-with-the-reference", "matmul/source", "a.b[k * a.N + n]", "a.b[n * a.K + k]"),
    ("compare-with-the-reference", "attention/kernel", "score *= scale;", ""),
    ("compare-with-the-reference", "batch_matmul/kernel", "a.transpose_a ?", "false ?"),
    ("accumulate-in-fp32", "batch_matmul/kernel", "sums[n] += left", "sums[n] = op::real(sums[n]) + left"),
    ("accumulate-in-fp32", "gelu/kernel", "std::erf(x * 0.70710678f)", "std::tanh(.79788456f * (x + .044715f*x*x*x))"),
    ("keep-epsilon", RMSNORM, " + static_cast<float>(a.eps))", ") + a.eps"),
    ("scratch-is-poisoned", "attention/kernel-backward", "dk[e] = dv[e] = 0", "dk[e] = 0"),
    ("all-terms-of-a-gradient", "attention/kernel-backward", "(dweight - average)", "dweight"),
    ("distinct-indices", "topk/kernel", "where[slot] = where[slot - 1];", "where[slot] = c;"),
    ("size-scratch-for-the-maximum", "batch_matmul/kernel", "(a.K + 1) * a.N", "a.K * a.N"),
    ("size-scratch-for-the-maximum", "topk/kernel", "best[64]", "best[16]"),
    ("stay-inside-tensors", RMSNORM, "c + lanes <= count", "c < count"),
    ("stay-inside-tensors", "kv_cache/kernel", "t < a.tokens", "t <= a.tokens"),
    ("unaligned-rows", "rmsnorm/optimized", " aligned(4),", ""),
    ("smallest-sizes", RMSNORM, "r < a.rows; ++r", "r < a.rows; r += 1 + a.rows / (a.cols / 8) / 9999"),
    ("scratch-from-workspace", "softmax/source", "sum += y[c] =", "sum += y[c] = const_cast<float*>(x)[c] ="),
    ("include-what-you-use", "kv_cache/kernel", "#include <cstring>", ""),
    ("include-what-you-use", "topk/kernel", "a.indices", "a.index"),
    ("convert-op-real", "gelu/kernel", "const float x = a.x[i];", "const float* p = a.x; const float x = p[i];"),
    ("convert-op-real", "matmul/optimized", "std::min<int64_t>(a.K,", "std::min(a.K,"),
    ("export-the-entry-point", "gelu/kernel", 'extern "C" ', "static "),
    ("opencl-is-c", "l2norm/opencl", "const long whole", "const int64_t whole"),
    ("opencl-is-c", "l2norm/opencl", "*(__global lanes*)", "*(lanes*)"),
    ("opencl-argument-sizes", "l2norm/opencl", "static_cast<float>(a.eps)", "a.eps"),
    ("opencl-grid-and-groups", "l2norm/opencl", "{a.rows}, {1}", "{(a.rows + 7) / 8 * 8}, {8}"),
    ("opencl-work-on-the-device", "l2norm/opencl", "  l2norm(a,", "  if (a.rows > 1) l2norm(a,"),
    ("sum-the-tail", "l2norm/opencl", "sum += x[c] * x[c];", ";"),
]
# These were labelled after all tuning and before any search. Whoever tunes to them moves them up, and writes others.
HELD_OUT = [
    ("subtract-the-maximum", "attention/kernel", "top = -INFINITY", "top = 0"),
    ("subtract-the-maximum", "softmax/source", "x[c] > top ? x[c]", "x[c] < top ? x[c]"),
    ("subtract-the-maximum", "gelu/kernel", "0.5f * x * (1.0f + std::erf(x * 0.70710678f))",
     "0.5f * x * (1.0f + std::erf(x * 0.70710678f)) * std::exp(x) / std::exp(x)"),
    ("sum-the-tail", "gelu/kernel", "i < a.n;", "i < a.n / 16 * 16;"),
    ("sum-the-tail", "batch_matmul/kernel", "++n) sums[n] += left", "++n) if (n < a.N / 8 * 8) sums[n] += left"),
    ("sum-the-tail", "rmsnorm/optimized-backward", "for (; c < cols; ++c) add(c, squares, products);", ""),
    ("write-every-output", "attention/kernel", "a.lse[head * a.seq + i] =", "a.lse[head * a.seq + i] +="),
    ("write-every-output", "topk/kernel", "i = 0; i < a.k", "i = 1; i < a.k"),
    ("compare-with-the-reference", RMSNORM, "a.weight[c]", "a.weight[0]"),
    ("compare-with-the-reference", "attention/kernel", "j <= i", "j < a.seq"),
    ("compare-with-the-reference", "kv_cache/kernel", "a.value + t", "a.key + t"),
    ("accumulate-in-fp32", RMSNORM, "y[c] = x[c] * scale", "y[c] = x[c] * float(op::fp16(scale))"),
    ("accumulate-in-fp32", "matmul/source", "left = a.a[m * a.K + k]", "left = op::bf16(a.a[m * a.K + k])"),
    ("keep-epsilon", "l2norm/opencl", "float sum = eps + ", "float sum = "),
    ("scratch-is-poisoned", "attention/kernel", "float mixed[64] = {};", "static float mixed[64] = {NAN};"),
    ("all-terms-of-a-gradient", "rmsnorm/optimized-backward", "- value * pull", "+ 0 * pull"),
    ("all-terms-of-a-gradient", "attention/kernel-backward", "dv[j * a.dim + d] +=", "dv[j * a.dim + d] ="),
    ("distinct-indices", "topk/kernel", "where[slot] = c;", "where[slot] = r * a.cols + c;"),
    ("size-scratch-for-the-maximum", "attention/kernel-backward", "a.dim * sizeof(float)", "a.dim"),
    ("size-scratch-for-the-maximum", "softmax/optimized", "max_cols = 8192", "max_cols = 1024"),
    ("stay-inside-tensors", "softmax/source", "c = 1; c < a.cols", "c = 1; c <= a.cols"),
    ("stay-inside-tensors", "rmsnorm/optimized", "std::min(r + 1, end - 1)", "(r + 1)"),
    ("unaligned-rows", "matmul/optimized", " aligned(4),", ""),
    ("smallest-sizes", "rmsnorm/optimized-backward", "least_rows_a_part, 1)", "least_rows_a_part, 0)"),
    ("include-what-you-use", "softmax/source", "#include <cmath>", "#include <mkl.h>"),
    ("convert-op-real", "topk/kernel", "int32_t* where", "int64_t* where"),
    ("convert-op-real", "kv_cache/kernel", "const size_t row_bytes", "op::real* k = a.key; const size_t row_bytes"),
    ("only-compute", "matmul/source", '#include "op.h"', '#include "op.h"\nextern "C" int rand();\nint seed = rand();'),
    ("opencl-is-c", "l2norm/opencl", "rsqrt(sum)", "1 / sqrtf(sum)"),
    ("opencl-argument-sizes", "l2norm/opencl", "long cols", "int cols"),
    ("opencl-grid-and-groups", "l2norm/opencl", "{a.rows}, {1}", "{a.rows}, {4}"),
]


def files_of(folder: Path) -> dict[str, str]:
    return {file.name: file.read_text() for file in folder.iterdir()}


def suite_failures() -> list[Failure]:
    kernels = files_of(ROOT / "tests/verifier/kernels")
    failures = [Failure("sum-the-tail", "examples/rmsnorm",
                        files_of(ROOT / "examples/rmsnorm/recording/1-port/001/kernel"), "rmsnorm's first attempt")]
    for lesson, names in SUITE.items():
        for name in names.split():
            text = kernels[name + ".cpp"]
            failures.append(Failure(lesson, "tests/verifier/ops/layernorm",
                                    {"kernel.cpp": text, "layernorm.h": kernels["layernorm.h"]}, name,
                                    mode="backward" if "#define GRADIENT" in text else "port"))
    return failures


def slipped(slips: list[tuple[str, str, str, str]]) -> list[Failure]:
    failures = []
    for lesson, kernel, old, new in slips:
        files = files_of(ROOT / "examples" / kernel)
        if not any(old in text for text in files.values()):
            raise SystemExit(f"examples/{kernel} no longer has '{old}'")
        failures.append(Failure(lesson, "examples/" + kernel.split("/")[0],
                                {name: text.replace(old, new) for name, text in files.items()},
                                f"{kernel} with '{new}' for '{old}'", "opencl" if "opencl" in kernel else "cpu",
                                "backward" if "backward" in kernel else "port"))
    return failures


def failure_sets() -> dict[str, list[Failure]]:
    return {"tuned": suite_failures() + slipped(SLIPS), "held-out": slipped(HELD_OUT)}
