"""What the build stage records, and how it refuses."""

import dataclasses
import importlib.metadata
import json
import pathlib
import runpy
import shutil
import tempfile
import textwrap

import opsmith_triton
from harness import KernelTest, call_of
from opsmith_triton.build import Build, BuildFailure
from opsmith_triton.order import Card

CACHE = tempfile.TemporaryDirectory()
# The host's lines start at 7.
PROGRAM = """\
@triton.jit
def copy(x, y, BLOCK: tl.constexpr = 8):
    i = tl.arange(0, BLOCK)
    tl.store(y + i, tl.load(x + i))
def kernel(a):
"""


class BuildTest(KernelTest):
    def build(self, source):
        order = self.order_for(source)
        return Build(order, self.folder, CACHE.name)

    def launches(self, host, after=""):
        build = self.build(PROGRAM + textwrap.indent(host, "    ") + "\n" + after)
        return [launch.function.__name__ for launch in build.recorder.record(call_of(8, 8)).launches]

    def failure(self, source):
        with self.assertRaises(BuildFailure) as caught:
            self.build(source).records([call_of(8, 8)])
        return str(caught.exception).partition(".py")[2]

    def test_the_host_function_is_refused_at_its_line(self):
        for host, words in [
            ("a.y.copy_(a.x @ a.x)", "operator `mm`"),
            ("torch.relu(a.x)", "operator `relu`"),
            ("torch.add(a.x, 1, out=a.y)", "operator `add`"),
            ("a.y[torch.tensor([0, 1])] = 0", "operator `index_put_`"),
            ("torch.arange(8, device='cuda')", "operator `arange`"),
            ("with torch.inference_mode(): torch.nn.functional.linear(a.x, a.x)", "operator `mm`"),
            ("if a.x[0, 0]: pass", "cannot read a tensor's values"),
            ("a.x.cpu()", "cannot read a tensor's values"),
            ("a.x.zero_()", "writes to 'x', which is an input"),
            ("copy[(1,)](torch.ones(8), a.y)", "in the host's memory"),
            ("copy[(1,)](torch.tensor([1.0] * 8, device='cuda'), a.y)", "its values are not known"),
            ("copy[(1, 70000)](a.x, a.y)", "no GPU takes the grid (1, 70000)"),
            ("copy[(1,)](a.x, a.y, num_wraps=4)", "num_wraps"),
            ("copy[(1,)](a.x, a.y, num_warps=64)", "64 warps"),
            ("copy.warmup(a.x, a.y, grid=(1,))", "`warmup` cannot be recorded"),
            ("a.rows", "AttributeError"),
            ("import flash_attention", "may import its own files"),
            ("raise SystemExit(69)", "SystemExit"),
        ]:
            with self.subTest(host):
                text = self.failure(PROGRAM + "    " + host)
                self.assertRegex(text, r"^:7: (.|\n)*\nThat was at n=8\.$")
                self.assertIn(words, text)

    def test_a_fallback_does_not_swallow_a_refusal(self):
        self.assertIn("operator `mul`", self.failure(PROGRAM + "    try: a.x * 2\n    except Exception: pass"))

    def test_a_tensor_from_before_the_call_is_refused(self):
        host = "    copy[(1,)](TABLE, a.y)\nTABLE = torch.zeros(8, device='cuda')"
        self.assertIn("Keep no tensor between calls", self.failure(PROGRAM + host))

    def test_a_kernel_must_launch_and_write_its_outputs(self):
        self.assertIn("launches no @triton.jit function", self.failure(PROGRAM + "    a.y.copy_(a.x)"))
        self.assertIn("returns a tensor of its own", self.failure(PROGRAM + "    return torch.empty_like(a.x)"))
        self.assertIn("defines neither", self.failure("def run(a): pass"))
        self.assertRegex(self.failure("def kernel(a:"), "^:2: SyntaxError")

    def test_the_compilers_error_is_at_its_line_in_an_inner_function(self):
        self.assertRegex(self.failure("""
            @triton.jit
            def inner(x):
                return tl.load(x + tl.arange(0, 7))
            @triton.heuristics({})
            @triton.jit
            def outer(x):
                inner(x)
            def kernel(a):
                outer[(1,)](a.x)
        """), "^:4: `outer` does not compile: .*power of 2")

    def test_a_kernel_that_fits_no_block_is_refused(self):
        self.assertRegex(self.failure("""
            @triton.jit
            def turn(x, y, n):
                at = tl.arange(0, 64)[:, None] * 64 + tl.arange(0, 64)
                sums = tl.zeros([64, 64], tl.float32)
                for k in tl.range(n, num_stages=20):
                    sums = tl.dot(tl.load(x + at + 4096 * k), tl.load(y + at + 4096 * k), sums)
                tl.store(y + at, sums)
            def kernel(a):
                turn[(1,)](a.x, a.y, a.n)
        """), r"^:10: `turn` needs \d+ bytes of shared memory, and a block on sm_90 has 232448")

    def test_a_descriptor_is_passed_in_parts_before_hopper(self):
        order = self.order_for("""
            from triton.tools.tensor_descriptor import TensorDescriptor
            @triton.jit
            def copy(x, y):
                tl.store(y + tl.arange(0, 64).reshape(8, 8), x.load([0, 0]))
            def kernel(a):
                copy[(1,)](TensorDescriptor.from_tensor(a.x, [8, 8]), a.y)
        """)
        order = dataclasses.replace(order, card=Card("NVIDIA A100", 80, 108))
        self.assertIn(b"sm_80", Build(order, self.folder, CACHE.name).records([call_of(8, 8)]))

    def test_a_function_of_an_installed_package_is_refused(self):
        self.order_for(PROGRAM + "    pass")
        installed = next(self.folder.glob("*.py"))
        self.assertIn(f"`copy` comes from the package `{installed.stem}`", self.failure(f"""
            import sys; sys.path.append("{installed.parent}")
            from {installed.stem} import copy
            @triton.jit
            def mine(x, y):
                copy(x, y)
            def kernel(a):
                mine[(1,)](a.x, a.y)
        """))

    def test_only_a_result_that_could_have_been_the_output_is_not_copied(self):
        made = "t = torch.empty_like(a.x)\ncopy[(1,)](a.x, t)\n"
        for host, copies in [
            (made + "a.y.copy_(t)", 0),
            (made + "a.y.view(-1).copy_(t.flatten())", 0),
            (made + "a.y.copy_(t)\na.z.copy_(t)", 1),
            (made + "a.y.copy_(t.t())", 1),
            (made + "a.y[:4].copy_(t[:4])", 1),
            (made + "a.y.copy_(t.view(torch.int32))", 1),
            (made + "a.y.copy_(t)\ncopy[(1,)](a.x, t)", 1),
            (made + "a.y.copy_(t)\ncopy[(1,)](a.x, a.y)", 1),
            (made + "copy[(1,)](a.x, a.y)\na.y.copy_(t)", 1),
            (made + "a.y.copy_(a.x)", 1),
        ]:
            with self.subTest(host):
                self.assertEqual(self.launches(host).count("opsmith_copy"), copies)

    def test_the_file_chooses_among_autotuned_configurations(self):
        source = "@triton.autotune([triton.Config({'BLOCK': b}) for b in (2, 4, 8)], key=[])\n" + PROGRAM
        source += "    copy[lambda meta: (8 // meta['BLOCK'],)](a.x, a.y)\n"
        for choice, grid, still_open in [("", 4, [3]), ("AUTOTUNE_copy = 2", 1, [])]:
            recorder = self.build(source + choice).recorder
            self.assertEqual(recorder.record(call_of(8)).launches[0].grid, (grid, 1, 1))
            self.assertEqual(list(recorder.open_choices.values()), still_open)
        self.assertIn("one of 3 configurations", self.failure(source + "AUTOTUNE_copy = 3"))

    def test_an_export_records_only_with_the_triton_of_its_verdict(self):
        self.order_for("")
        script = self.folder / "builds/forward_fp32/.language/prepare.py"
        script.parent.mkdir(parents=True)
        shutil.copy(pathlib.Path(opsmith_triton.__file__).parents[2] / "export/prepare.py", script)
        prepare = runpy.run_path(str(script))

        def verified_with(version):
            provenance = {"languages": {"triton": f"Triton {version}, PyTorch 2.11.0, NumPy 2.5.2"}}
            (self.folder / "forward-verification.json").write_text(json.dumps({"provenance": provenance}))

        verified_with(importlib.metadata.version("triton"))
        prepare["require_verified_triton"]()
        verified_with("3.1.0")
        with self.assertRaisesRegex(RuntimeError, "recorded with Triton 3.1, as in the verdict"):
            prepare["record"]({}, [])
