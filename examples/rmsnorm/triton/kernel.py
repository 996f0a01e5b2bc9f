import triton
import triton.language as tl


@triton.jit
def rmsnorm(x, weight, y, cols, eps, BLOCK: tl.constexpr):
    """One program takes one row, and keeps it in registers."""
    start = tl.program_id(0) * cols
    col = tl.arange(0, BLOCK)
    inside = col < cols
    values = tl.load(x + start + col, mask=inside, other=0.0).to(tl.float32)
    scale = tl.rsqrt(tl.sum(values * values) / cols + eps)
    tl.store(y + start + col, values * scale * tl.load(weight + col, mask=inside), mask=inside)


def kernel(a):
    block = triton.next_power_of_2(a.cols)
    rmsnorm[(a.rows,)](a.x, a.weight, a.y, a.cols, a.eps, BLOCK=block, num_warps=8 if block >= 2048 else 4)
