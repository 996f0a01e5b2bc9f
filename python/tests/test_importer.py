"""The importer, on many kinds of model."""

import pathlib
import tempfile
import unittest
from typing import Any, Dict, List, Optional, Tuple

from opsmith_torch import importer, modes

Answer = Dict[str, Any]


def setUpModule() -> None:
    modes.stay_on_the_host()


def imported(body: str, inputs: str, sizes: str = "", init: str = "pass", parameters: str = "x",
             form: str = "get_inputs", **request: Any) -> Answer:
    """Line 8 of the model is `body`."""
    source = ("import torch\nfrom torch import nn\nclass Model(nn.Module):\n"
              f"    def __init__(self):\n        super().__init__()\n        {init}\n"
              f"    def forward(self, {parameters}):\n        {body}\n{sizes}\ndef {form}():\n    return {inputs}\n")
    with tempfile.TemporaryDirectory() as folder:
        path = pathlib.Path(folder, "model.py")
        path.write_text(source)
        defaults = {"name": "op", "settings": [], "training": False, "group": 0, "fit_bytes": 0}
        return importer.import_model(str(path), {**defaults, **request})


class ImportTest(unittest.TestCase):
    def has(self, answer: Answer, *lines: str) -> None:
        self.assertIn("op_yaml", answer)
        for line in lines:
            self.assertIn(line, answer["op_yaml"])

    def test_shapes_and_flops_are_formulas(self) -> None:
        self.has(imported("return nn.functional.max_pool1d(self.conv(x), 2).flatten(1)", "[torch.rand(n, c, length)]",
                          "n, c, length = 2, 4, 30\nkernel_size = 3\nout = 6",
                          "self.conv = nn.Conv1d(c, out, kernel_size, stride=2, groups=2, bias=False)"),
                 "c: {min: 2, max: 4, multiple_of: 2}", "length: {min: 5, max: 30}", "kernel_size: 3", "class: conv",
                 "conv_weight: {shape: [out, c // 2, 3]}", "y: {shape: [n, ((length - 1) // 4) * out]}",
                 "flops: 6 * ((length - 1) // 2) * (c // 2) * n * out + ", "wrt: [x, conv_weight]")

    def test_sums_twins_tuples_and_settings(self) -> None:
        self.has(imported("return torch.cat([x + z, w], 1)",
                          "[torch.rand(*shape), torch.rand(k), torch.rand(shape[0], m)]",
                          "shape = (64, 5)\nk = 5\nm = 9\nunused = 3", parameters="x, z, w",
                          settings=["shape=4,5,m=2"]),
                 "k: shape_1", "y: {shape: [shape_0, m + shape_1]}", "- {shape_0: 4, m: 2, shape_1: 5}")

    def test_an_axis_is_an_option_and_ties_are_allowed(self) -> None:
        answer = imported("return x.topk(3, dim)", "[torch.rand(rows, cols)]", "rows, cols, dim = 5, 40, 1")
        self.has(answer, "attrs:\n  dim: 1", "cols: {min: 3, max: 40}", "index_of: {input: x, axis: 1}")

    def test_inputs_get_valid_ranges(self) -> None:
        self.has(imported("return nn.functional.cross_entropy(self.table(i) + p.log() + x, t)",
                          "[torch.rand(n, c), torch.rand(n, c), torch.zeros(n).long(), torch.randint(2, (n,))]",
                          "n, c, words = 6, 5, 11", "self.table = nn.Embedding(words, c)", "x, p, i, t"),
                 "x: {shape: [n, c]}", "p: {shape: [n, c], range: [0.001, 1000.0]}",
                 "i: {shape: [n], dtype: int64, range: [0, words - 1]}", "range: [0, c - 1]")

    def test_training_needs_no_statistics_but_two_values(self) -> None:
        model = "return self.norm(x)", "[torch.rand(n, c)]", "n, c = 6, 5", "self.norm = nn.BatchNorm1d(c)"
        self.has(imported(*model), "n: {min: 1,", "norm_running_var: {shape: [c], range: [0.01, 100.0]}")
        training = imported(*model, training=True)
        self.has(training, "n: {min: 2,")
        self.assertNotIn("running", training["op_yaml"])

    def test_names_that_cannot_be_fields(self) -> None:
        self.has(imported("return double * self.n", "[torch.rand(n)]", "n = 6", "self.n = nn.Parameter(torch.ones(n))",
                          "double"), "arg_double: {shape: [n]}", "self_n: {shape: [n]}")

    def test_a_loop_or_a_value_in_python(self) -> None:
        self.has(imported("return torch.stack([row.exp() for row in x]) * float(x.sum())", "[torch.rand(n, c)]",
                          "n, c = 3, 5"), "n: {min: 1, max: 3}", "y: {shape: [n, c]}",
                 "transcendentals: (3 * c) * n / 3")

    def test_fit_spares_what_was_set(self) -> None:
        self.has(imported("return x.relu()", "[torch.rand(n, c)]", "n = c = 2**20", settings=["n=64"], fit_bytes=2**13),
                 "- {n: 64, c: 16}")

    def test_input_groups(self) -> None:
        groups = ("[[torch.rand(4, 8).npu(), torch.rand(8), None, 0.5, 'tanh'],"
                  "[torch.rand(3), torch.rand(3), None, 0.5, 'none'],"
                  "[torch.rand(2, 6).half(), torch.rand(6).half(), None, 2.0, 'tanh']]")
        model = {"body": "return nn.functional.gelu(x.float() * w, approximate=how).to(x.dtype) * gain",
                 "inputs": groups, "sizes": "import torch_npu", "parameters": "x, w, bias, gain, how",
                 "form": "get_input_groups"}
        answer = imported(**model)
        self.has(answer, "dtypes: [fp32, fp16]", "w: {shape: [x_1]}", "gain: {values: [0.5, 2.0]}",
                 "- {x_0: 4, x_1: 8, gain: 0.5}\n  - {x_0: 2, x_1: 6, gain: 2.0}")
        self.assertIn("return [a.x, a.w, None, a.gain, 'tanh']", answer["appendix"])
        self.assertIn("left out the groups 2 of 3", answer["notes"][0])
        self.has(imported(**model, group=2), "x: {shape: [x_0]}")

    def test_an_argument_that_is_a_size(self) -> None:
        self.has(imported("return nn.functional.layer_norm(x, shape)",
                          "[[torch.rand(4, 8), [8]], [torch.rand(5, 32), [32]]]", parameters="x, shape",
                          form="get_input_groups"), "x_1: {min: 1, max: 32}", "shape_0: x_1", "class: layernorm")

    def test_a_refusal_names_its_cause_and_line(self) -> None:
        refusals: List[Tuple[str, Dict[str, Any], str, Optional[int]]] = [
            ("return x + torch.randn_like(x)", {}, "random numbers", 8),
            ("return x.nonzero()", {}, "depends on the inputs' values", 0),
            ("return x @ torch.ones(3, 3)", {}, "RuntimeError", 8),
            ("return torch.fft.fft(x)", {}, "complex64", 0),
            ("return 3", {}, "returns a int", 0),
            ("return (x", {}, "SyntaxError", None),  # its line depends on Python's version
            ("import torch_npu; torch_npu.npu_gelu(x)", {}, "only on the device", 8),
            ("return x + noise", {}, "random tensor 'noise'", 0),
            ("return x", {"settings": ["m=3"]}, "which are: n", 0),
            ("return x", {"settings": ["n=0"]}, "outputs are empty", 0),
            ("return x", {"settings": ["n=many"]}, "expected NAME=NUMBER", 0)]
        for body, request, cause, line in refusals:
            with self.subTest(body):
                answer = imported(body, "[torch.rand(n)]", "n = 400; noise = torch.rand(n)", **request)
                self.assertIn(cause, answer["cause"])
                self.assertIn(line, (answer["line"], None))
