"""The rounding noise that the fp32 reference adds to a gradient."""

import unittest
from typing import Any

import torch

from opsmith_torch.modes import InexactDerivatives

NOISE = 2.0**-9


def peaked_softmax_gradient(seed: int) -> Any:
    """Each row's first weight is exactly 1, so the terms that autograd sums for it cancel exactly."""
    scores = torch.tensor([[0.0, -200.0]] * 100, requires_grad=True)
    weights = scores.softmax(-1)
    with InexactDerivatives(NOISE, seed):
        (gradient,) = torch.autograd.grad(weights, scores, torch.tensor([[0.0, 1.0]] * 100))
    return gradient


class InexactDerivativesTest(unittest.TestCase):
    def test_terms_that_cancel_exactly_still_err(self) -> None:
        largest = float(peaked_softmax_gradient(seed=2)[:, 0].abs().max())
        self.assertGreater(largest, NOISE / 4)
        self.assertLess(largest, NOISE)

    def test_a_gradient_with_no_terms_stays_zero(self) -> None:
        self.assertEqual(float(peaked_softmax_gradient(seed=2)[:, 1].abs().max()), 0)

    def test_the_seed_decides_the_noise(self) -> None:
        self.assertTrue(torch.equal(peaked_softmax_gradient(seed=2), peaked_softmax_gradient(seed=2)))
        self.assertFalse(torch.equal(peaked_softmax_gradient(seed=2), peaked_softmax_gradient(seed=4)))
