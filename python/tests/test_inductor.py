"""The guards around torch.compile. Nothing is built here."""

import os
import tempfile
import unittest
from unittest import mock

import torch

from opsmith_torch import inductor
from opsmith_torch.errors import Refusal


@unittest.skipIf(torch.__version__ < "2.5", "torch.compile is not timed")
class InductorTest(unittest.TestCase):
    def test_a_failed_vector_probe_is_refused_and_not_noted_as_passed(self) -> None:
        from torch._inductor import config, cpu_vec_isa

        with tempfile.TemporaryDirectory() as cache, mock.patch.dict(os.environ, TORCHINDUCTOR_CACHE_DIR=cache):
            with mock.patch.object(cpu_vec_isa, "pick_vec_isa", return_value=cpu_vec_isa.invalid_vec_isa):
                with config.patch({"cpp.vec_isa_ok": None}), self.assertRaisesRegex(Refusal, "scalar code"):
                    inductor.require_vector_code()
            self.assertNotIn("vector-isa", os.listdir(cache))

    def test_a_timing_never_compiles_again(self) -> None:
        double = torch.compile(lambda x: x * 2, backend="eager", dynamic=False)
        double(torch.ones(2))
        with inductor.no_compiling():
            self.assertEqual(double(torch.ones(2)).tolist(), [2, 2])
            with self.assertRaises(torch._dynamo.exc.RecompileError):
                double(torch.ones(3))
