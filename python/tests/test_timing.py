"""What is on the clock when PyTorch is a baseline. These tests count calls, and read no times."""

import math
import tempfile
import unittest
from typing import Any, Dict, List, Tuple
from unittest import mock

import torch

from opsmith_torch import timing
from opsmith_torch.model_file import ModelFile
from opsmith_torch.reference import Reference

MODEL = b"""
import torch
seen, backward_passes = [], []
def reference(a):
    seen.append(float(a.x.detach()[0]))
    y = a.x.mul_(0.5).tanh()
    if y.requires_grad:
        y.register_hook(backward_passes.append)
    return y
"""


def timed(wrt: List[str]) -> Tuple[timing.TimedCase, timing.Sample, Dict[str, Any]]:
    with tempfile.NamedTemporaryFile(suffix=".py") as file:
        file.write(MODEL)
        file.flush()
        tensors = [{"name": "x", "role": "input"}, {"name": "y", "role": "output"}]
        reference = Reference(ModelFile(file.name), {}, list(tensors), torch.float32)
    sample = timing.Sample({"x": torch.ones(4)}, {"y": torch.ones(4)} if wrt else {}, wrt)
    case = timing.TimedCase(reference, sample, compiles=False)
    reference.names["seen"].clear()
    return case, sample, reference.names


class TimingTest(unittest.TestCase):
    def test_an_overwritten_input_is_restored_before_each_call(self) -> None:
        case, sample, names = timed([])
        case.seconds(sample)
        self.assertGreater(len(names["seen"]), 1)
        self.assertEqual(set(names["seen"]), {1.0})

    def test_a_gradient_repeats_the_backward_pass_alone(self) -> None:
        case, sample, names = timed(["x"])
        case.seconds(sample)
        self.assertEqual(len(names["seen"]), 1)
        self.assertGreater(len(names["backward_passes"]), 1)

    def test_an_empty_call_is_taken_off_but_never_all_of_the_time(self) -> None:
        case, sample, _ = timed([])
        for whole, overhead, expected in [(10.0, 3.0, 7.0), (10.0, 11.0, 1.0)]:
            with mock.patch.object(timing, "seconds_a_call", side_effect=[whole, overhead]):
                self.assertEqual(case.seconds(sample), expected)

    def test_compiled_results_may_differ_by_rounding_only(self) -> None:
        eager = torch.tensor([1.0, -2.0, math.inf, math.nan])
        self.assertTrue(timing.agree([eager], [eager * (1 + 1e-5)], 1e-3))
        self.assertFalse(timing.agree([eager], [eager * 1.1], 1e-3))
        self.assertFalse(timing.agree([eager], [eager.nan_to_num()], 1e-3))
        self.assertTrue(timing.agree([eager, torch.tensor([1e-8])], [eager, torch.tensor([-1e-8])], 1e-3))
