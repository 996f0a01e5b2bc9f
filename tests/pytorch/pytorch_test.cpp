// Importing PyTorch takes seconds, so these tests are few and each goes a long way.

#include <fmt/core.h>

#include "support/testing.h"
#include "util/data/json.h"
#include "util/fs/paths.h"

namespace opsmith::test {
namespace {

using InitTest = FolderTest;

TEST_F(InitTest, TheScaffoldVerifiesAndEditsSurvive) {
  ASSERT_EQ(opsmith({"init", "swish/"}).exit, 0);
  const CliResult verdict = opsmith({"verify", "swish", "--kernel", "swish/kernel", "--json"});
  ASSERT_EQ(verdict.exit, 0) << verdict;
  EXPECT_EQ(verdict.json()["op"], "swish");

  write("swish/reference.cpp", "// mine");
  const CliResult again = opsmith({"init", "swish"});
  EXPECT_EQ(again.exit, 2);
  EXPECT_THAT(again.err, HasSubstr("reference.cpp: already exists"));
  EXPECT_EQ(read_file(path("swish/reference.cpp")), "// mine");
  EXPECT_EQ(opsmith({"init", "other", "--name", "../up"}).exit, 2);
  EXPECT_FALSE(fs::exists(path("other")));
}

TEST_F(InitTest, WithoutPytorchImportSaysWhereToPointIt) {
  const CliResult result = opsmith({"import", source_path("tests/pytorch/head/model.py"), "--out", "head"},
                                   {{"OPSMITH_PYTHON", path("no-python")}});
  EXPECT_EQ(result.exit, 3);
  EXPECT_THAT(result.err, HasSubstr("OPSMITH_PYTHON"));
}

class PytorchTest : public FolderTest {
 protected:
  void SetUp() override {
    python_ = environment_variable("OPSMITH_PYTHON").value_or("");
    if (python_.empty()) GTEST_SKIP() << "set OPSMITH_PYTHON: see tools/install-pytorch";
    write("python", fmt::format("#!/bin/sh\necho >>'{}'\nexec '{}' \"$@\"\n", path("starts").string(), python_));
  }

  /// Without torch.compile, which would add tens of seconds to each test.
  CliResult with_pytorch(const Strings& arguments) const {
    return opsmith(arguments, {{"OPSMITH_PYTHON", path("python")}, {"OPSMITH_TORCH_COMPILE", "0"}});
  }
  size_t helper_starts() const { return read_file(path("starts")).size(); }

  void expect_success(const Strings& argv) const {
    const RunResult result = run_command({.argv = argv, .environment = inherited_environment(), .directory = path()});
    EXPECT_TRUE(result.ok()) << join(argv, " ") << "\n" << result.out << result.err;
  }
  void run_script(const std::string& name, Strings arguments) const {
    arguments.insert(arguments.begin(), {python_, "-B", source_path("tests/pytorch/" + name)});
    expect_success(arguments);
  }

  /// Runs the modes with an agent that hands in `kernels`/MODE, and exports the result to `op`-export.
  void port_and_export(const std::string& op, const std::string& modes, const std::map<std::string, FileTree>& kernels,
                       const std::string& target = "cpu") {
    write(op + "-recording/recording.yaml", fmt::format("{{format: 1, op: {}}}", op));
    for (const auto& [phase, files] : kernels) write_tree(path(op + "-recording") / phase / "001/kernel", files);
    const CliResult run = with_pytorch({"run", op, "--mode", modes, "--backend", "replay", "-B",
                                        "from=" + op + "-recording", "--workspace", op + "-ws", "--target", target});
    ASSERT_EQ(run.exit, 0) << run;
    const CliResult exported = opsmith({"export", op + "-ws", "--out", op + " export"});
    ASSERT_EQ(exported.exit, 0) << exported;
  }

 private:
  std::string python_;
};

FileTree head_kernel(const std::string& mode) {
  FileTree files = read_tree(source_path("tests/pytorch/head/" + mode));
  files.merge(read_tree(source_path("tests/pytorch/head/row.h")));
  return files;
}

TEST_F(PytorchTest, FromAModelToKernelsAndBack) {
  const CliResult imported =
      with_pytorch({"import", source_path("tests/pytorch/head/model.py"), "--out", "head", "--set", "batch_size=8",
                    "--set", "features=19", "--set", "classes=20", "--set", "temperature=0.5"});
  ASSERT_EQ(imported.exit, 0) << imported;
  port_and_export("head", "port,backward", {{"1-port", head_kernel("port")}, {"2-backward", head_kernel("backward")}});
  ASSERT_FALSE(HasFailure());
  for (const char* direction : {"forward", "backward"}) {
    const Json verdict = read_json(path("head export") / (std::string(direction) + "-verification.json"));
    EXPECT_GT(verdict["performance"]["cases"][0]["baseline_us"], 0) << direction;
  }

  // Once the truth and PyTorch's time are cached, neither a right kernel nor a wrong one starts it.
  const Strings verify{"verify", "head", "--kernel", "head export/forward", "--quick", "--json"};
  ASSERT_EQ(with_pytorch(verify).exit, 0);
  const size_t starts = helper_starts();
  EXPECT_GT(with_pytorch(verify).json()["performance"]["ratio"], 0);
  FileTree wrong = head_kernel("port");
  wrong["row.h"] = replace_all(wrong["row.h"], "1e-5F", "1e-3F");
  write_tree(path("wrong"), wrong);
  EXPECT_EQ(with_pytorch({"verify", "head", "--kernel", "wrong", "--quick", "--json"})
                .json()["gates"]["precision"]["verdict"],
            "fail");
  EXPECT_EQ(helper_starts(), starts);

  ASSERT_EQ(opsmith({"init", "swish"}).exit, 0);
  port_and_export("swish", "port", {{"1-port", read_tree(path("swish/kernel"))}});
  run_script("use_export.py", {path("head export"), path("swish export")});

  write("user/CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.16)
project(user CXX)
find_package(head REQUIRED)
add_executable(user user.cpp)
target_link_libraries(user PRIVATE head::forward_fp32 head::backward_fp32)
)");
  write("user/user.cpp", R"(#include <head.h>
int main() {
  alignas(64) float in[16] = {1, 1}, y[16] = {}, up[16] = {1, 0}, by_x[16] = {}, by_weight[16] = {};
  return !(head_ops::forward_fp32::run({in, in, in, in, y, 1, 1, 2, 0.5}) && y[0] == 0.5F &&
           head_ops::backward_fp32::run({in, in, in, in, up, by_x, by_weight, 1, 1, 2, 0.5}) && by_weight[0] > 0.49F);
}
)");
  expect_success({"cmake", "--install", "head export/build", "--prefix", path("prefix")});
  expect_success({"cmake", "-S", "user", "-B", "user/build", "-DCMAKE_PREFIX_PATH=" + path("prefix").string()});
  expect_success({"cmake", "--build", "user/build"});
  expect_success({path("user/build/user")});

  write("swish-ws/phases/1-port/attempts/001/kernel/extra.cpp", "");
  write("swish-ws/phases/1-port/start/kernel/extra.cpp", "");
  EXPECT_THAT(opsmith({"export", "swish-ws"}).err, HasSubstr("has been edited"));
}

TEST_F(PytorchTest, FromAReferenceToAnOpenclKernelAndBack) {
  write("cube/op.yaml", R"(name: cube
class: elementwise
dims: {n: {min: 1, max: 64}}
inputs: {x: {shape: [n]}}
outputs: {y: {shape: [n]}}
flops: 2 * n
cases: [{n: 64}]
reference: cube.py
)");
  write("cube/cube.py", "def reference(a):\n    return a.x ** 3\n");
  const FileTree kernel{
      {"times.cl", R"(__kernel void times(__global const real* a, __global const real* b, __global real* c) {
  c[get_global_id(0)] = a[get_global_id(0)] * b[get_global_id(0)];
})"},
      {"host.cpp", R"(#include "launch.h"
static opencl::Kernel times("times");
extern "C" size_t workspace_bytes(const op::Args& a) { return 4 * a.n; }
extern "C" void kernel(const op::Args& a) {
  times(a, {a.n}, {}, a.x, a.x, a.workspace);
  times(a, {a.n}, {}, a.x, a.workspace, a.y);
})"}};
  port_and_export("cube", "port", {{"1-port", kernel}}, "opencl");
  expect_success({environment_variable("OPSMITH_PYTHON").value_or(""), "-B", "-c", R"(import runpy, torch
model = runpy.run_path("cube export/model_new.py")["ModelNew"]()
assert model(torch.arange(-2.0, 4.0)).tolist() == [-8, -1, 0, 1, 8, 27])"});
}

TEST_F(PytorchTest, AModelSeesItsCasesAndNothingElse) {
  write("cases.json", "[[3, 8], [5, 16]]");
  write("secret.txt", "secret");
  write("model.py", fmt::format(R"(import json, os, torch
assert not os.path.exists("{0}/secret.txt") and not os.path.exists("secret.txt")
assert not os.access(os.path.dirname(__file__), os.W_OK)
print("a model may print")
class Model(torch.nn.Module):
    def forward(self, x, order):
        return x.float().permute(order).cumsum(0).to(x.dtype), x.argmax(1)
def get_input_groups():
    with open(os.path.join(os.path.dirname(__file__), "cases.json")) as file:
        return [[torch.randn(shape, dtype=torch.bfloat16), (1, 0)] for shape in json.load(file)]
)",
                                path().string()));
  const CliResult imported = with_pytorch({"import", "model.py", "--out", "op", "--json"});
  ASSERT_EQ(imported.exit, 0) << imported;
  EXPECT_EQ(imported.json()["cases"].size(), 2);

  write("kernel.cpp", R"(#include "op.h"
extern "C" void kernel(const op::Args& a) {
  for (int64_t row = 0; row < a.x_0; ++row) {
    const op::real* x = a.x + row * a.x_1;
    float sum = 0;
    a.y1[row] = 0;
    for (int64_t col = 0; col < a.x_1; ++col) {
      a.y0[col * a.x_0 + row] = sum += x[col];
      if (x[col] >= x[a.y1[row]]) a.y1[row] = col;  // the last of a tie, where PyTorch takes the first
    }
  }
})");
  const CliResult verdict = with_pytorch({"verify", "op", "--kernel", "kernel.cpp", "--quick"});
  EXPECT_EQ(verdict.exit, 0) << verdict;
}

TEST_F(PytorchTest, TheBarIsTheFasterOfEagerAndCompiledAndACaseThatCompilesWronglyLosesOnlyThatFigure) {
  write("op/op.yaml", R"(name: halves
class: elementwise
dims: {n: {min: 1, max: 4096}}
inputs: {x: {shape: [n]}}
outputs: {y: {shape: [n]}}
flops: n
cases: [{n: 4096}, {n: 300}]
reference: halves.py
)");
  // Eager mode makes a hundred passes, which inductor fuses into one.
  write("op/halves.py", R"(import torch
def reference(a):
    y = a.x.mul_(0.5)
    if a.n == 300 and torch.compiler.is_compiling():
        return y + 1
    for _ in range(100):
        y = -y
    return y
)");
  write("kernel.cpp", R"(#include "op.h"
extern "C" void kernel(const op::Args& a) {
  for (int64_t i = 0; i < a.n; ++i) a.y[i] = a.x[i] / 2;
})");
  const Environment compiling{{"OPSMITH_PYTHON", path("python")}};
  const CliResult verdict = opsmith({"verify", "op", "--kernel", "kernel.cpp", "--threads", "1", "--json"}, compiling);
  ASSERT_EQ(verdict.exit, 0) << verdict;
  const Json performance = verdict.json()["performance"];
  const std::string problem = performance.value("compiled_problem", "");
  if (problem.contains("is too old")) GTEST_SKIP() << problem;
  ASSERT_THAT(problem, HasSubstr("differ from those of eager mode"));
  const Json& cases = performance["cases"];
  EXPECT_EQ(cases[0]["baseline_us"], std::min(cases[0].at("eager_us"), cases[0].at("compiled_us")));
  EXPECT_EQ(cases[1]["baseline_us"], cases[1].at("eager_us"));
  EXPECT_FALSE(cases[1].contains("compiled_us"));

  const Strings quickly{"verify", "op", "--kernel", "kernel.cpp", "--threads", "1", "--quick"};
  ASSERT_EQ(opsmith(quickly, compiling).exit, 0);  // which makes the truth of a quick verdict's own inputs
  const size_t starts = helper_starts();
  const CliResult quick = opsmith(quickly, compiling);
  EXPECT_THAT(quick.out, ::testing::ContainsRegex("At n=4096 fp32 PyTorch takes .* in eager mode and .* with torch"));
  EXPECT_THAT(quick.out, HasSubstr("A time for torch.compile is missing"));
  EXPECT_EQ(helper_starts(), starts) << "both times are remembered";
}

TEST_F(PytorchTest, InductorsCacheIsKeptForItsOwnModelOnly) {
  write("op/op.yaml", R"(name: halves
class: elementwise
dims: {n: {min: 1, max: 40}}
inputs: {x: {shape: [n]}}
outputs: {y: {shape: [n]}}
flops: n
cases: [{n: 40}]
reference: halves.py
)");
  // It fails before anything is compiled, and its message tells what it found in the cache.
  const std::string model = R"(import os
if os.path.isdir("/inductor"):
    found = sorted(os.listdir("/inductor"))
    open("/inductor/planted", "w").close()
    os.symlink("/etc/passwd", "/inductor/link")
    raise ValueError(found)
def reference(a):
    return a.x / 2
)";
  write("kernel.cpp", R"(#include "op.h"
extern "C" void kernel(const op::Args& a) {
  for (int64_t i = 0; i < a.n; ++i) a.y[i] = a.x[i] / 2;
})");
  const auto verdict_with = [&](const std::string& source) {
    write("op/halves.py", source);
    const CliResult verdict = opsmith({"verify", "op", "--kernel", "kernel.cpp"}, {{"OPSMITH_PYTHON", path("python")}});
    EXPECT_EQ(verdict.exit, 0) << verdict;
    EXPECT_THAT(verdict.out, HasSubstr("Against the baseline, eager PyTorch"));
    return verdict.out;
  };
  // The tests share one cache, which outlives them, so each run needs models of its own.
  const std::string first = model + fmt::format("folder = '{}'\n", path().string());
  EXPECT_THAT(verdict_with(first), HasSubstr("ValueError: []"));
  EXPECT_THAT(verdict_with(first), HasSubstr("ValueError: ['planted']"));
  EXPECT_THAT(verdict_with(first + "another = True\n"), HasSubstr("ValueError: []"));
}

TEST_F(PytorchTest, AFailingReferenceIsBlamedAtItsLine) {
  write("op/op.yaml", R"(name: roots
class: elementwise
dims: {n: {min: 1, max: 40}}
inputs: {x: {shape: [n]}}
outputs: {y: {shape: [n]}}
flops: n
cases: [{n: 40}]
reference: roots.py
)");
  write("op/roots.py", "def reference(a):\n    assert a.n > 1, 'too few'\n    return a.x.abs().sqrt()\n");
  write("kernel.cpp", "");
  const CliResult result = with_pytorch({"verify", "op", "--kernel", "kernel.cpp", "--quick"});
  EXPECT_EQ(result.exit, 2);
  EXPECT_THAT(result.err, HasSubstr("roots.py:2: AssertionError: too few\n  at n=1"));
}

}  // namespace
}  // namespace opsmith::test
