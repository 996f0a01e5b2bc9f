"""Calls the exported rmsnorm, whose folder is the argument, at sizes that no verdict has listed."""

import sys

import torch

sys.path.insert(0, sys.argv[1])
from model_new import ModelNew  # noqa: E402

model = ModelNew()
for rows, cols in [(512, 4096), (3, 777), (300, 777), (1, 16), (3, 777)]:
    x, weight = (torch.randn(shape, device="cuda", requires_grad=True) for shape in [(rows, cols), (cols,)])
    upstream = torch.randn(rows, cols, device="cuda")
    y, expected = model(x, weight), torch.nn.functional.rms_norm(x, (cols,), weight, 1e-5)
    torch.testing.assert_close(y, expected)
    torch.testing.assert_close(torch.autograd.grad(y, (x, weight), upstream),
                               torch.autograd.grad(expected, (x, weight), upstream), rtol=1e-4, atol=1e-4)
