import triton
import triton.language as tl


@triton.jit
def layernorm(x, weight, bias, y, cols, eps, BLOCK: tl.constexpr):
    """The source's block becomes a program, and its shuffles tl.sum. The row is read once, and not three times."""
    start = tl.program_id(0) * cols
    col = tl.arange(0, BLOCK)
    inside = col < cols
    values = tl.load(x + start + col, mask=inside, other=0.0).to(tl.float32)
    centred = tl.where(inside, values - tl.sum(values) / cols, 0.0)
    scale = tl.rsqrt(tl.sum(centred * centred) / cols + eps)
    results = centred * scale * tl.load(weight + col, mask=inside) + tl.load(bias + col, mask=inside)
    tl.store(y + start + col, results, mask=inside)


def kernel(a):
    block = triton.next_power_of_2(a.cols)
    layernorm[(a.rows,)](a.x, a.weight, a.bias, a.y, a.cols, a.eps, BLOCK=block, num_warps=8 if block >= 2048 else 4)
