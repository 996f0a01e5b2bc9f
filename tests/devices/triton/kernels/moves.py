"""y = x * x by a detour through all that PyTorch may do for a kernel."""

import torch
import triton
import triton.language as tl


@triton.jit
def multiply_add(left, right_address, sums, n, BLOCK: tl.constexpr):
    index = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    right = right_address.to(tl.pointer_type(tl.float32))
    product = tl.load(left + index, mask=index < n) * tl.load(right + index, mask=index < n)
    tl.atomic_add(sums + index, product, mask=index < n)


@triton.jit
def scale(values, factors, results, n, BLOCK: tl.constexpr):
    index = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    factor = tl.load(factors).to(tl.float32) * tl.load(factors + 1)
    tl.store(results + index, tl.load(values + index, mask=index < n) * factor, mask=index < n)


def kernel(a):
    assert a.x.is_cuda and a.x.device.type == "cuda"
    twice = a.x[:, None].expand(a.n, 2).contiguous().t().contiguous()
    wide = twice[1].to(torch.float64)
    sums = torch.zeros(a.n, device="cuda")
    factors = torch.full((2,), -4.0, dtype=torch.bfloat16, device=a.x.device)
    factors[1] = -0.25
    grid = (triton.cdiv(a.n, 256),)
    with torch.cuda.device(a.x.device):
        multiply_add[grid](wide.float(), twice[0].data_ptr(), sums, a.n, BLOCK=256)
    y = torch.empty_like(sums)
    scale[grid](sums, factors, y, a.n, BLOCK=256)
    a.y.copy_(y)
