"""The interpreter computes what a GPU does, above all where Triton's own is wrong or gives up."""

import os
import textwrap

os.environ["TRITON_INTERPRET"] = "1"

import numpy  # noqa: E402
import torch  # noqa: E402
import triton  # noqa: E402
from harness import KernelTest, call_of  # noqa: E402
from opsmith_triton.accesses import KernelFault  # noqa: E402
from opsmith_triton.errors import KernelFiles  # noqa: E402
from opsmith_triton.programs import Programs  # noqa: E402
from opsmith_triton.recorder import Recorder  # noqa: E402

PROGRAMS = Programs()
torch.manual_seed(0)
X = torch.randn(16, 16)
BF16 = X.bfloat16()
ROWS, COLS = torch.meshgrid(torch.arange(16), torch.arange(16), indexing="ij")
# `body` has the block x and its offsets i, and sets y.
SOURCE = """\
from triton.language.extra import libdevice
@triton.jit
def affine(a, b, c, d):
    return a * c, b * c + d
@triton.jit
def larger(a, b):
    if a > b:
        return a
    return b
@triton.jit
def program(X, Y, T, half):
    row, col = tl.arange(0, 16)[:, None], tl.arange(0, 16)[None, :]
    i = row * 16 + col
    x = tl.load(X + i)
{body}
    tl.store(Y + i, y)
def kernel(a):
    program[(1,)](a.x, a.y, {temporary}, 0.5)
"""


class InterpreterTest(KernelTest):
    def result(self, body, temporary="torch.zeros(256, dtype=torch.bfloat16, device='cuda')"):
        order = self.order_for(SOURCE.format(body=textwrap.indent(body, "    "), temporary=temporary), True)
        trace = Recorder(order, KernelFiles(self.folder)).record(call_of(16, 16))
        y = torch.empty_like(X)
        PROGRAMS.run(trace, [X.data_ptr(), y.data_ptr(), 0])
        return y

    def expect(self, table, **limits):
        for body, expected in table:
            with self.subTest(body):
                torch.testing.assert_close(self.result(body), expected.float().expand(16, 16), **limits)

    def test_narrow_floats_are_rounded_as_pytorch_rounds_them(self):
        b = "b = x.to(tl.bfloat16)\n"
        self.expect([
            (b + "y = b", BF16),
            (b + "y = b * b + b - 0.25", BF16 * BF16 + BF16 - 0.25),
            (b + "y = tl.where(b < -b, tl.abs(b), tl.maximum(b, 1))", torch.where(X < 0, -BF16, BF16.clamp(min=1))),
            (b + "y = b.to(tl.int16, bitcast=True)", BF16.view(torch.int16)),
            ("y = (i * 3).to(tl.bfloat16)", ((ROWS * 16 + COLS) * 3).bfloat16()),
            ("y = x.to(tl.bfloat16, fp_downcast_rounding='rtz')", (X.view(torch.int32) >> 16 << 16).view(X.dtype)),
            ("tl.store(T + i, x)\ny = tl.load(T + i, mask=col < 8, other=2.5)", torch.where(COLS < 8, BF16, 2.5)),
            ("tl.atomic_add(T + row + 0 * col, 0.5)\ny = tl.load(T + row + 0 * col)", torch.tensor(8)),
            ("y = (x * 300).to(tl.float8e4nv).to(tl.float32)", (X * 300).clamp(-448, 448).to(torch.float8_e4m3fn)),
            ("y = (x / 9999).to(tl.float8e5).to(tl.float32)", (X / 9999).to(torch.float8_e5m2)),
        ], rtol=0, atol=0)

    def test_a_product_rounds_its_operands_as_a_gpu_does(self):
        tf32 = (X.view(torch.int32) >> 13 << 13).view(X.dtype)
        self.expect([("y = tl.dot(x.to(tl.bfloat16), x.to(tl.bfloat16))", BF16.float() @ BF16.float()),
                     ("y = tl.dot(x, x)", tf32 @ tf32), ("y = tl.dot(x, x, input_precision='ieee')", X @ X)])

    def test_python_means_what_it_does_to_the_compiler(self):
        self.expect([
            ("y = (row < 3 and col < 5) or not (row < 15)", (ROWS < 3) & (COLS < 5) | (ROWS == 15)),
            ("y = min(x, 0.5) + max(row, col, 7)", X.clamp(max=0.5) + torch.maximum(ROWS, COLS).clamp(min=7)),
            ("y = x\nfor k in range(-3, -2):\n    y += (k // 2).to(tl.float32)", X - 1),
            ("y = x\nk = 0\nwhile tl.condition(k < 2):\n    k += 1\n    y += 1\n    if k > 5: break", X + 2),
            ("assert half > 1\ny = x + half.to(tl.float16)", X + 0.5),
            ("y = tl.maximum(x + float('nan'), x)", X),
            ("y = libdevice.tanh(x) + libdevice.pow(x, 2.0) + libdevice.erf(x)", X.tanh() + X**2 + X.erf()),
        ])

    def test_reductions_and_scans_with_functions_of_their_own(self):
        carried = torch.stack([sum(X[:, k] * 0.5**(col - k) for k in range(col + 1)) for col in range(16)], 1)
        halves = "(tl.full([16, 16], 0.5, tl.float32), x)"
        self.expect([
            (f"_, y = tl.associative_scan({halves}, 1, affine)", carried),
            (f"_, y = tl.reduce({halves}, 1, affine, keep_dims=True)", carried[:, -1:]),
            ("y = tl.reduce(x, None, larger) + 0 * x", X.max()),
            ("y = tl.xor_sum(i * i, 0)[None, :]", torch.from_numpy(
                numpy.bitwise_xor.reduce(((ROWS * 16 + COLS)**2).numpy(), 0))),
        ])

    def test_a_pointer_may_be_chosen_for_each_element(self):
        body = "tl.store(Y + i, -x)\ny = tl.load(tl.where(col < 8, X + i, Y + i))"
        self.expect([(body, torch.where(COLS < 8, X, -X))])

    def test_an_allocation_starts_as_poison(self):
        self.assertTrue(self.result("y = tl.load(T + i)", "torch.empty_like(a.x)").isnan().all())

    def test_every_kind_of_access_is_checked(self):
        too_tall = "tl.make_tensor_descriptor(X, [17, 16], [16, 1], [16, 16])"
        for body, kind, words in [
            ("y = tl.load(X + i - 2)", "out_of_bounds", "reads 2 elements before the start of 'x'"),
            ("y = tl.load(X + i + 2**30)", "out_of_bounds", "past the end of 'x'"),
            (f"y = {too_tall}.load([1, 0])", "out_of_bounds", "reads 16 elements past the end of 'x'"),
            ("y = tl.load(tl.where(col < 8, X + i, Y + i + 1))", "out_of_bounds", "1 element past the end of 'y'"),
            ("y = x\ntl.store(T + i + 1, x)", "out_of_bounds", "writes 1 element past the end of the tensor from k"),
            ("y = tl.atomic_add(Y + i + 1, x)", "out_of_bounds", "writes 1 element past the end of 'y'"),
            ("y = tl.atomic_cas(Y + i + 1, x, x)", "out_of_bounds", "writes 1 element past the end of 'y'"),
            ("y = x\ntl.store(X + i, x)", "input_modified", "writes to 'x'"),
            ("y = tl.make_tensor_descriptor(X + 1, [8, 16], [16, 1], [16, 16]).load([0, 0])", "device_error", "align"),
        ]:
            with self.subTest(body), self.assertRaises(KernelFault) as caught:
                self.result(body)
            self.assertEqual(caught.exception.kind, kind)
            self.assertIn(words, str(caught.exception))

    def test_a_block_is_padded_past_its_tensor(self):
        bodies = ["y = tl.make_tensor_descriptor(X, [16, 16], [16, 1], [16, 16]).load([1, 0])"]
        if triton.__version__.startswith(("3.6.", "3.7.", "3.8.")):
            bodies.append("y = tl.load(tl.make_block_ptr(X, (16, 16), (16, 1), (1, 0), (16, 16), (1, 0)), "
                          "boundary_check=(0,))")
        self.expect([(body, torch.cat([X[1:], torch.zeros(1, 16)])) for body in bodies])

    def test_a_scaled_product_is_not_guessed(self):
        with self.assertRaises(NotImplementedError):
            self.result("b = x.to(tl.bfloat16)\nkind: tl.constexpr = tl.constexpr('bf16')\n"
                        "y = tl.dot_scaled(b, None, kind, b, None, kind)")
