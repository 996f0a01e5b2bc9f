import torch
import triton
import triton.language as tl


@triton.jit
def row_gradients(x, weight, grad_y, grad_x, shares, rows, cols, eps, BLOCK: tl.constexpr):
    """Each program takes every n-th row, and sums its own share of the weight's gradient."""
    col = tl.arange(0, BLOCK)
    inside = col < cols
    weights = tl.load(weight + col, mask=inside, other=0.0).to(tl.float32)
    share = tl.zeros([BLOCK], tl.float32)
    for row in range(tl.program_id(0), rows, tl.num_programs(0)):
        values = tl.load(x + row * cols + col, mask=inside, other=0.0).to(tl.float32)
        upstream = tl.load(grad_y + row * cols + col, mask=inside, other=0.0).to(tl.float32)
        scale = tl.rsqrt(tl.sum(values * values) / cols + eps)
        normalized = values * scale
        weighted = upstream * weights
        along = tl.sum(weighted * normalized) / cols
        tl.store(grad_x + row * cols + col, (weighted - normalized * along) * scale, mask=inside)
        share += upstream * normalized
    tl.store(shares + tl.program_id(0) * cols + col, share, mask=inside)


@triton.jit
def sum_shares(shares, grad_weight, count, cols, SHARES: tl.constexpr, BLOCK: tl.constexpr):
    """A second launch adds them in a fixed order, which atomics would not."""
    share = tl.arange(0, SHARES)[:, None]
    col = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    values = tl.load(shares + share * cols + col, mask=(share < count) & (col < cols), other=0.0)
    tl.store(grad_weight + col, tl.sum(values, axis=0), mask=col < cols)


def kernel(a):
    processors = torch.cuda.get_device_properties(a.x.device).multi_processor_count
    count = min(a.rows, processors)
    shares = torch.empty(count, a.cols, dtype=torch.float32, device=a.x.device)
    block = triton.next_power_of_2(a.cols)
    row_gradients[(count,)](a.x, a.weight, a.grad_y, a.grad_x, shares, a.rows, a.cols, a.eps, BLOCK=block,
                            num_warps=16 if block >= 4096 else 4)
    sum_shares[(triton.cdiv(a.cols, 32),)](shares, a.grad_weight, count, a.cols,
                                           SHARES=triton.next_power_of_2(processors), BLOCK=32)
