"""A product with both kinds of tensor descriptor: made by the host, and by the kernel."""

import triton
import triton.language as tl
from triton.tools.tensor_descriptor import TensorDescriptor


@triton.autotune([triton.Config({}, num_warps=4), triton.Config({}, num_warps=8)], key=[])
@triton.jit
def product(a, b, c, M, N, K, BLOCK: tl.constexpr):
    row, col = tl.program_id(0) * BLOCK, tl.program_id(1) * BLOCK
    results = tl.make_tensor_descriptor(c, [M, N], [N, 1], [BLOCK, BLOCK])
    sums = tl.zeros([BLOCK, BLOCK], tl.float32)
    for k in range(0, K, BLOCK):
        sums = tl.dot(a.load([row, k]), b.load([k, col]), sums)
    results.store([row, col], sums.to(tl.bfloat16))


def kernel(a):
    left, right = (TensorDescriptor.from_tensor(tensor, [64, 64]) for tensor in (a.a, a.b))
    product[(triton.cdiv(a.M, 64), triton.cdiv(a.N, 64))](left, right, a.c, a.M, a.N, a.K, BLOCK=64)
