"""Where one weight of a softmax is 1, autograd's terms cancel exactly, and the yardstick must still err."""

import sys

import torch

sys.path.insert(0, sys.argv[1])
from opsmith_torch.modes import InexactDerivatives  # noqa: E402

NOISE = 2.0**-9
scores = torch.tensor([[0.0, -200.0]] * 100, requires_grad=True)
weights = scores.softmax(-1)
with InexactDerivatives(NOISE, 2):
    (gradient,) = torch.autograd.grad(weights, scores, torch.tensor([[0.0, 1.0]] * 100))
assert NOISE / 4 < gradient[:, 0].abs().max() < NOISE, gradient
assert gradient[:, 1].abs().max() == 0, gradient
