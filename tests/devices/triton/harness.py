"""Kernels from text, for an operator with the fp32 input x, and the outputs y and z of the same shape."""

import itertools
import pathlib
import tempfile
import textwrap
import unittest

from opsmith_triton.order import Call, Card, Order, TensorField

NUMBERS = itertools.count()
HEADER = "import torch, triton, triton.language as tl\n"  # so a kernel's own text starts on line 2


def call_of(*shape):
    return Call({"n": shape[0]}, [list(shape)] * 3, is_listed=True)


class KernelTest(unittest.TestCase):
    def order_for(self, source, is_interpreted=False):
        """Sets `folder`. Each kernel's file has a name of its own, as Python imports a name only once."""
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = pathlib.Path(folder.name)
        name = f"kernel{next(NUMBERS)}.py"
        (self.folder / name).write_text(HEADER + textwrap.dedent(source).lstrip("\n"))
        fields = [TensorField(name, role, "fp32") for name, role in [("x", "input"), ("y", "output"), ("z", "output")]]
        return Order(name, Card("NVIDIA H100", 90, 132), False, is_interpreted, None, fields, {"n": "q"}, [])
