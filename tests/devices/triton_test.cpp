// Triton kernels, through the real binary. triton/test_*.py try the recorder and the interpreter in more ways.

#include <fmt/core.h>

#include "devices/device_test.h"
#include "measure/toolchain/builder.h"
#include "op/header.h"
#include "plugin/device.h"
#include "util/data/json.h"
#include "util/fs/paths.h"

namespace opsmith::test {
namespace {

fs::path triton_file(const std::string& name) { return source_path("tests/devices/triton") / name; }

/// y = x * x. Its lines are numbered as the tests expect: `device` is line 8, and `host` line 11.
FileTree triton_square(const std::string& device = "tl.store(y + i, x * x, mask=i < n)", const std::string& host = "") {
  return {{"kernel.py", fmt::format(R"(import triton
import triton.language as tl

@triton.jit
def square(source, y, n):
    i = tl.program_id(0) * 1024 + tl.arange(0, 1024)
    x = tl.load(source + i, mask=i < n)
    {}

def kernel(a):
    {}
    square[(triton.cdiv(a.n, 1024),)](a.x, a.y, a.n)
)",
                                    device, host)}};
}

class TritonTest : public DeviceTest {
 protected:
  explicit TritonTest(const std::string& target) : DeviceTest(target), target_name_(target) {
    for (const char* name : {"CUDA_HOME", "OPSMITH_PYTHON"})
      environment_[name] = environment_variable(name).value_or("");
    // Fewer sizes mean fewer kernels to compile, and no size is so small that it takes many calls.
    amend_operator("dims", "{n: {min: 300, max: 4096}}");
  }

  void SetUp() override {
    if (environment_["OPSMITH_PYTHON"].empty()) GTEST_SKIP() << "set OPSMITH_PYTHON; see tools/install-pytorch";
    if (target_name_ == "cuda" && !fs::exists("/dev/nvidiactl")) GTEST_SKIP() << "this machine has no NVIDIA GPU";
  }

  CliResult verify_files(const fs::path& op, const fs::path& kernel, const Strings& flags = {"--quick"}) const {
    Strings arguments{"verify", op, "--kernel", kernel, "--target", target_name_, "--json"};
    arguments.append_range(flags);
    return opsmith(arguments, environment_);
  }

  static ::testing::AssertionResult passes(const CliResult& result) {
    if (result.exit == 0) return ::testing::AssertionSuccess();
    return ::testing::AssertionFailure() << result.err << (result.exit == 1 ? describe(verdict_of(result)) : "");
  }

 private:
  std::string target_name_;
};

class TritonInterpreted : public TritonTest {
 protected:
  TritonInterpreted() : TritonTest("cpu") {}
};

class TritonOnGpu : public TritonTest {
 protected:
  TritonOnGpu() : TritonTest("cuda") {}
};

class TritonOnEither : public TritonTest, public ::testing::WithParamInterface<const char*> {
 protected:
  TritonOnEither() : TritonTest(GetParam()) {}
};

TEST_P(TritonOnEither, FillsAndCopiesAreReplayedAndOnlyACardIsTimed) {
  const CliResult result = verify(read_tree(triton_file("kernels/moves.py")), {});
  ASSERT_TRUE(passes(result));
  const Verification verification = verdict_of(result);
  EXPECT_EQ(verification.performance.us.has_value(), GetParam() == std::string("cuda"));
  EXPECT_THAT(verification.provenance.languages.value().at("triton"), HasSubstr("Triton 3."));
  EXPECT_EQ(verification.determinism.bit_identical, true);
  EXPECT_TRUE(verification.reveals_held_back) << "its host function has seen them, though it passed";
}

TEST_P(TritonOnEither, TensorDescriptorsWorkAndAnOpenChoiceIsNamed) {
  const CliResult result = verify_files(triton_file("product"), triton_file("kernels/descriptors.py"));
  ASSERT_TRUE(passes(result));
  EXPECT_THAT(describe(verdict_of(result)), HasSubstr("to descriptors.py: AUTOTUNE_product = 0  # tune: 0 1\n"));
}

TEST_P(TritonOnEither, AModelNewIsJudged) {
  EXPECT_TRUE(passes(verify_files(triton_file("linear"), triton_file("linear/model_new.py"))));
}

INSTANTIATE_TEST_SUITE_P(Devices, TritonOnEither, ::testing::Values("cpu", "cuda"),
                         [](const auto& target) { return target.param; });

TEST_F(TritonInterpreted, AnAccessOutOfBoundsIsNamedWithItsLine) {
  EXPECT_TRUE(is_refused(verify(triton_square("tl.store(y + i, x * x + 0 * tl.load(source + n), mask=i < n)")),
                         "OUT_OF_BOUNDS", "kernel.py:8: it reads 1 element past the end of 'x'"));
}

TEST_F(TritonInterpreted, WhatTheInterpreterLacksIsNotBlamedOnTheKernel) {
  const CliResult result = verify(triton_square(
      R"(tl.store(y + i, tl.inline_asm_elementwise("mul.f32 $0, $1, $1;", "=f,f", [x], tl.float32, True, 1), i < n))"));
  EXPECT_EQ(result.exit, 3) << result;
  EXPECT_THAT(result.err, HasSubstr("kernel.py:8: Triton's interpreter cannot run this line"));
}

TEST_F(TritonInterpreted, PyTorchCannotDoTheWorkEvenAtAHeldBackSize) {
  FileTree kernel = triton_square("tl.store(y + i, x * x, mask=i < n)", "if 4000 < a.n < 4096: a.y.copy_(a.x * a.x)");
  kernel["cuda.h"] = "";
  const CliResult result = verify(kernel, {});
  EXPECT_TRUE(is_refused(result, "BUILD_FAILED", "kernel.py:11: PyTorch's operator `mul` would do part of the work"));
  EXPECT_TRUE(is_refused(result, "MIXED_LANGUAGES", "cuda.h"));
  EXPECT_TRUE(verdict_of(result).reveals_held_back);
}

TEST_F(TritonInterpreted, AnInterpretedKernelIsNoBaselineAndAScriptIsNoKernel) {
  write_tree(path("op/kernel"), triton_square());
  environment_["OPSMITH_PYTHON"] = "no-such-python";
  const CliResult result =
      verify({{"make_tables.py", "print('not Triton')  # import triton\n"}, {"square.cpp", R"(#include "op.h"
extern "C" void kernel(const op::Args& a) { for (int64_t i = 0; i < a.n; ++i) a.y[i] = a.x[i] * a.x[i]; })"}});
  ASSERT_TRUE(passes(result));
  EXPECT_TRUE(verdict_of(result).performance.us);
  EXPECT_FALSE(verdict_of(result).performance.ratio);
}

TEST_F(TritonInterpreted, AnUntestedTritonIsExit3) {
  ASSERT_TRUE(run_command({{environment_["OPSMITH_PYTHON"], "-m", "venv", "--without-pip", path("venv")}}).ok());
  const fs::path packages = fs::directory_iterator(path("venv/lib"))->path() / "site-packages";
  write_tree(packages, {{"torch.py", ""},
                        {"numpy-2.0.dist-info/METADATA", "Name: numpy\nVersion: 2.0\n"},
                        {"triton-3.60.0.dist-info/METADATA", "Name: triton\nVersion: 3.60.0\n"}});
  environment_["OPSMITH_PYTHON"] = path("venv/bin/python");
  const CliResult result = verify(triton_square());
  EXPECT_EQ(result.exit, 3) << result;
  EXPECT_THAT(result.err, ::testing::AllOf(HasSubstr("needs Triton 3.6"), HasSubstr("has Triton 3.60.0")));
}

struct TritonExampleCase {
  std::string op;
  std::string kernel;
  Direction direction = Direction::forward;

  Strings mode() const { return {"--mode", direction == Direction::gradient ? "backward" : "port"}; }
};

const auto triton_examples = ::testing::Values(
    TritonExampleCase{"rmsnorm", "triton"}, TritonExampleCase{"rmsnorm", "triton-backward", Direction::gradient},
    TritonExampleCase{"batch_matmul", "triton"}, TritonExampleCase{"attention", "triton"},
    TritonExampleCase{"layernorm", "triton"});

std::string triton_example_name(const ::testing::TestParamInfo<TritonExampleCase>& example) {
  return example.param.op + (example.param.direction == Direction::gradient ? "_gradient" : "");
}

/// In the operator's last dtype.
Binary build_first_case(const Operator& op, const FileTree& kernel, Direction direction, const Target& target) {
  setenv("OPSMITH_CACHE", environment_variable("OPSMITH_TEST_CACHE").value_or(build_path("test-cache")).c_str(), 1);
  const BuildPurpose purpose{&op, direction, op.dtypes.back(), {op.cases.front()}};
  const FileTree files = with_bindings(kernel, target, op, direction, purpose.dtype);
  return Builder(target, op, SandboxKind::bubblewrap).build({"kernel", files, purpose});
}

class TritonExample : public TritonInterpreted, public ::testing::WithParamInterface<TritonExampleCase> {};

// A build for the interpreter compiles the listed cases for an H100 too, and needs no nvcc.
TEST_P(TritonExample, CompilesForHopper) {
  const fs::path folder = source_path("examples") / GetParam().op;
  const Binary binary = build_first_case(load_operator(folder), read_tree(folder / GetParam().kernel),
                                         GetParam().direction, load_target("cpu"));
  EXPECT_TRUE(binary.is_loadable()) << binary.evidence.log;
}

INSTANTIATE_TEST_SUITE_P(Devices, TritonExample, triton_examples, triton_example_name);

TEST_F(TritonInterpreted, TheReplayMakesTheRecordedLaunchesAndImportsOnlyWhatIsAllowed) {
  if (!find_program("nvcc")) GTEST_SKIP() << "nvcc is not in PATH; see tools/install-nvcc";
  const Target target = load_target_for("cuda", "H100");
  const Operator op = load_operator(triton_file("product"));
  const FileTree kernel = read_tree(triton_file("kernels/descriptors.py"));
  const Binary binary = build_first_case(op, kernel, Direction::forward, target);
  ASSERT_TRUE(binary.is_loadable()) << binary.evidence.log;
  EXPECT_NE(binary.generated.at("listed-0.cubin").find("sm_90a"), std::string::npos);
  EXPECT_NE(binary.library.find(binary.generated.at("listed-0.cubin")), std::string::npos);
  Strings allowed;
  for (const Language* language : target.languages_of(kernel)) allowed.append_range(language->allowed_symbols);
  for (const std::string& symbol : binary.evidence.imported_symbols)
    EXPECT_TRUE(matches_any(allowed, symbol)) << symbol;

  write("op.h", kernel_header(op, Direction::forward, Dtype::bf16));
  write("libreplay.so", binary.library);
  const fs::path toolkit = fs::canonical(*find_program("nvcc")).parent_path().parent_path();
  const char* script = R"(nvcc -std=c++20 -x c++ -I. "$0" -cudart shared -L. -lreplay -Xlinker --export-dynamic &&
                          LD_LIBRARY_PATH=".:$1/lib:$1/lib64" ./a.out)";
  const RunResult printed =
      run_command({.argv = {"sh", "-c", script, source_path("tests/devices/kernels/print_launches.cu"), toolkit},
                   .environment = {{"PATH", (toolkit / "bin").string() + ":/usr/bin"}},
                   .directory = path()});
  // A descriptor is its map, shape and strides. The last two are the workspace, and no profiler's memory.
  EXPECT_EQ(printed.out, R"(load ELF
1536 bytes of workspace
map of rank 2 in bf16: 136 by 72, rows of 144 bytes, blocks of 64 by 64
map of rank 2 in bf16: 72 by 200, rows of 400 bytes, blocks of 64 by 64
product on stream 7, 3 by 4 blocks of 128: 1000 136 72 72 1 2000 72 200 200 1 3000 136 200 72 4000 0
map of rank 2 in bf16: 136 by 72, rows of 144 bytes, blocks of 64 by 64
product on stream 7, 3 by 4 blocks of 128: 5000 136 72 72 1 2000 72 200 200 1 3000 136 200 72 4000 0
)") << printed.err;
}

class TritonExampleOnGpu : public TritonOnGpu, public ::testing::WithParamInterface<TritonExampleCase> {};

TEST_P(TritonExampleOnGpu, Passes) {
  const CliResult result = verify_example(GetParam().op, GetParam().kernel, GetParam().mode());
  ASSERT_TRUE(passes(result));
  EXPECT_EQ(verdict_of(result).gates.at("sanitizer").verdict, Verdict::Kind::pass);
}

INSTANTIATE_TEST_SUITE_P(Devices, TritonExampleOnGpu, triton_examples, triton_example_name);

TEST_F(TritonOnGpu, TheSanitizerNamesTheLineOfAStrayRead) {
  const FileTree kernel = triton_square("tl.store(y + i, tl.where(tl.load(source + n) == 7, 0, x * x), mask=i < n)");
  EXPECT_TRUE(is_refused(verify(kernel, {}), "SANITIZER_REPORT", "kernel.py:8"));
}

TEST_F(TritonOnGpu, AProductWithoutDotIsRefused) {
  amend_operator("class", "matmul");
  amend_operator("dtypes", "[bf16]");
  EXPECT_TRUE(is_refused(verify(triton_square()), "MATRIX_UNIT_UNUSED"));
}

TEST_F(TritonOnGpu, AnExportRunsAtTheUsersSizes) {
  write("recording/recording.yaml", "{format: 1, op: rmsnorm}");
  write_tree(path("recording/1-port/001/kernel"), read_tree(source_path("examples/rmsnorm/triton")));
  write_tree(path("recording/2-backward/001/kernel"), read_tree(source_path("examples/rmsnorm/triton-backward")));
  const CliResult run =
      opsmith({"run", source_path("examples/rmsnorm"), "--mode", "port,backward", "--target", "cuda", "--language",
               "triton", "--backend", "replay", "-B", "from=recording", "--workspace", "ws"},
              environment_);
  ASSERT_EQ(run.exit, 0) << run;
  const CliResult exported = opsmith({"export", "ws", "--out", "out"}, environment_);
  ASSERT_EQ(exported.exit, 0) << exported;
  const RunResult used = run_command(
      {{environment_["OPSMITH_PYTHON"], triton_file("use_export.py"), path("out")}, inherited_environment()});
  EXPECT_TRUE(used.ok()) << used.out << used.err;
}

}  // namespace
}  // namespace opsmith::test
