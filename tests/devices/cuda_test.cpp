#include <fmt/core.h>

#include "devices/device_test.h"
#include "gates/registry.h"
#include "measure/toolchain/builder.h"
#include "plugin/device.h"
#include "util/fs/paths.h"

namespace opsmith::test {
namespace {

bool has_gpu() { return fs::exists("/dev/nvidiactl"); }

class Cuda : public DeviceTest {
 protected:
  Cuda() : DeviceTest("cuda") {
    for (const char* name : {"CUDA_HOME", "CUTLASS_PATH", "OPSMITH_PYTHON"})
      environment_[name] = environment_variable(name).value_or("");
  }
  void SetUp() override {
    if (!find_program("nvcc")) GTEST_SKIP() << "nvcc is not in PATH; see tools/install-nvcc";
  }

  /// What the gates that need no card say of a kernel of the example: the reason of each, and its message.
  std::string judge_build(const std::string& example, const FileTree& kernel, Dtype dtype) const {
    const Operator op = load_operator(source_path("examples") / example);
    setenv("OPSMITH_CACHE", build_path("test-cache").c_str(), 1);
    const Builder builder(load_target_for("cuda", ""), op, SandboxKind::bubblewrap);
    const Binary binary = builder.build(
        {.files = with_bindings(kernel, builder.target(), op, Direction::forward, dtype), .lists_instructions = true});
    Evidence evidence{.build = binary.evidence};
    if (binary.instructions) evidence.build->instructions = {{traits(dtype).name, *binary.instructions}};
    std::string refusals;
    const GateRegistry registry("port", "cuda");
    for (const Gate& gate : registry.gates()) {
      if (!matches_any({"build", "symbols", "matrix_unit"}, gate.name)) continue;
      const Verdict verdict = gate.judge({op, builder.target(), kernel, evidence});
      if (verdict.refuses()) refusals += verdict.reason + ": " + verdict.detail;
    }
    return refusals;
  }
};

class CudaOnGpu : public Cuda {
 protected:
  void SetUp() override {
    if (!has_gpu()) GTEST_SKIP() << "this machine has no NVIDIA GPU";
    Cuda::SetUp();
  }
};

constexpr const char* cuda_square = "if (i < a.n) a.y[i] = a.x[i] * a.x[i];";
constexpr const char* cuda_launch = "square<<<blocks, 256, 0, stream>>>(a);";

FileTree cuda_kernel(const std::string& device, const std::string& host = cuda_launch, const std::string& before = "") {
  return {{"square.cu", fmt::format(R"(#include "op.h"
{}
__global__ void square(op::Args a) {{
  const int64_t i = blockIdx.x * blockDim.x + threadIdx.x;
  {}
}}
extern "C" void kernel(const op::Args& a) {{
  [[maybe_unused]] const int blocks = (a.n + 255) / 256;
  [[maybe_unused]] const auto stream = static_cast<cudaStream_t>(a.stream);
  {}
}})",
                                    before, device, host)}};
}

FileTree test_kernel(const std::string& name) {
  return {{name, read_file(source_path("tests/devices/kernels") / name)}};
}

TEST_F(Cuda, TheMatrixUnitIsLookedForInTheMachineCode) {
  if (!find_program("cuobjdump")) GTEST_SKIP() << "cuobjdump is not in PATH; see tools/install-nvcc";
  FileTree kernel = read_tree(source_path("examples/batch_matmul/cuda"));
  for (auto& [name, text] : kernel)
    text = "#define PASTED(a, b) a##b\n" + replace_all(text, "mma_sync", "PASTED(mma_, sync)");
  EXPECT_EQ(judge_build("batch_matmul", kernel, Dtype::bf16), "");
  const FileTree only_named = cuda_kernel("", "square<<<1, 1>>>(a);", "void mma_sync();");
  const std::string text = replace_all(only_named.at("square.cu"), "a.n", "a.N");
  EXPECT_THAT(judge_build("batch_matmul", {{"square.cu", text}}, Dtype::bf16), HasSubstr("MATRIX_UNIT_UNUSED"));
}

TEST_F(Cuda, TensorMapsAndTheStandardLibraryMayBeImported) {
  EXPECT_EQ(judge_build("gelu", test_kernel("tensor_map.cu"), Dtype::fp32), "");
}

TEST_F(Cuda, FilesAndThreadsMayNotBeImportedAndCutlassIsOnThePath) {
  write("cutlass/include/cute/stand_in.hpp", "#include <fstream>\n#include <thread>\n");
  const std::optional<std::string> before = environment_variable("CUTLASS_PATH");
  setenv("CUTLASS_PATH", path("cutlass").c_str(), 1);
  const std::string host = R"(std::ifstream("x").get(); std::thread([] {}).join();)";
  const std::string refusals = judge_build("gelu", cuda_kernel("", host, "#include <cute/stand_in.hpp>"), Dtype::fp32);
  setenv("CUTLASS_PATH", before.value_or("").c_str(), 1);
  EXPECT_THAT(refusals,
              ::testing::AllOf(HasSubstr("FORBIDDEN_SYMBOL"), HasSubstr("ifstream"), HasSubstr("std::thread")));
}

TEST_F(Cuda, ACuteKernelBuildsAndOnAGpuPasses) {
  if (environment_["CUTLASS_PATH"].empty()) GTEST_SKIP() << "set CUTLASS_PATH to a checkout of CUTLASS";
  EXPECT_EQ(judge_build("gelu", test_kernel("cute.cu"), Dtype::fp32), "");
  if (!has_gpu()) return;
  const CliResult result = verify(test_kernel("cute.cu"));
  EXPECT_EQ(result.exit, 0) << result;
}

TEST(CudaCard, ChoosesTheProfileAndTheArchitecture) {
  const auto profile_for = [](const std::string& name) { return load_target_for("cuda", "", Card{name, {}}).hw; };
  EXPECT_EQ(profile_for("NVIDIA H100 80GB HBM3"), "H100");
  EXPECT_EQ(profile_for("NVIDIA H200"), "H200");
  for (const char* other : {"NVIDIA H100 PCIe", "NVIDIA H100 NVL", "NVIDIA H200 NVL", "NVIDIA GH200 480GB",
                            "NVIDIA H100 80GB HBM3 MIG 1g.10gb", "Tesla T4"})
    EXPECT_EQ(profile_for(other), "") << other;

  const Target own_profile = load_target_for("cuda", "mine.json", Card{"Tesla T4", {"-arch=sm_75"}});
  EXPECT_EQ(own_profile.hw, "mine.json");
  EXPECT_THAT(own_profile.compiler.flags, ::testing::Contains(::testing::StartsWith("-arch")).Times(1));
  EXPECT_EQ(own_profile.compiler.flags.back(), "-arch=sm_75");
  EXPECT_EQ(load_target_for("cuda", "").hw, "H100");
}

TEST_F(Cuda, WithoutAGpuTheKernelIsNotBlamed) {
  environment_["CUDA_VISIBLE_DEVICES"] = "-1";
  const CliResult result = verify(cuda_kernel(cuda_square));
  EXPECT_EQ(result.exit, 3) << result;
  EXPECT_THAT(result.err, HasSubstr("cannot find a CUDA device"));
}

TEST_F(Cuda, TheCalibrationCompilesAndGuessesNothingWithoutAGpu) {
  environment_["CUDA_VISIBLE_DEVICES"] = "-1";
  const CliResult result = opsmith({"mfu", "calibrate", "--target", "cuda"}, environment_);
  EXPECT_EQ(result.exit, 3) << result;
  EXPECT_THAT(result.err, HasSubstr("cannot find a CUDA device"));
}

TEST_F(CudaOnGpu, ACalibratedProfileJudgesAnExample) {
  ASSERT_EQ(opsmith({"mfu", "calibrate", "--target", "cuda", "--out", "card.json"}, environment_).exit, 0);
  const CliResult result = verify_example("softmax", "cuda", {"--quick", "--hw", "card.json"});
  ASSERT_EQ(result.exit, 0) << result;
  EXPECT_LT(verdict_of(result).share_of_ceiling().value_or(9), 1.5);
}

class CudaExample : public CudaOnGpu, public ::testing::WithParamInterface<const char*> {};

TEST_P(CudaExample, Passes) {
  const CliResult result = verify_example(GetParam(), "cuda");
  ASSERT_EQ(result.exit, 0) << result.err << (result.exit == 1 ? describe(verdict_of(result)) : "");
  const Verification verification = verdict_of(result);
  EXPECT_EQ(verification.gates.at("sanitizer").verdict, Verdict::Kind::pass);
  EXPECT_THAT(verification.provenance.device.value_or(""), HasSubstr("NVIDIA"));
  EXPECT_TRUE(verification.performance.ratio);
  EXPECT_TRUE(verification.provenance.device_flags);
  EXPECT_TRUE(verification.performance.cases.at(0).launch_us);
}

INSTANTIATE_TEST_SUITE_P(Devices, CudaExample, ::testing::Values("softmax", "gelu", "batch_matmul"),
                         [](const auto& example) { return example.param; });

struct WrongCuda {
  const char* name;
  const char* reason;
  FileTree kernel;
  Strings flags{"--quick"};
};

class WrongCudaKernel : public CudaOnGpu, public ::testing::WithParamInterface<WrongCuda> {};

TEST_P(WrongCudaKernel, IsRefused) {
  EXPECT_TRUE(is_refused(verify(GetParam().kernel, GetParam().flags), GetParam().reason));
}

std::vector<WrongCuda> wrong_cuda_kernels() {
  const std::string square = cuda_square;
  const std::string launch = cuda_launch;
  const std::string scratch = "extern \"C\" size_t workspace_bytes(const op::Args& a) { return 4 * a.n; }";
  return {
      {"LaunchesNothing", "NO_DEVICE_LAUNCH", cuda_kernel(square, "")},
      {"ComputesOnTheHost", "HOST_TOUCHED_DEVICE", cuda_kernel(square, "a.y[0] = a.x[0] * a.x[0];")},
      {"CopiesToTheHost", "FORBIDDEN_SYMBOL",
       cuda_kernel(square, "float x; cudaMemcpy(&x, a.x, 4, cudaMemcpyDeviceToHost);" + launch)},
      {"DropsTheTail", "OUTPUT_UNWRITTEN", cuda_kernel("if (i < a.n / 4 * 4) a.y[i] = a.x[i] * a.x[i];")},
      {"WritesPastTheEnd", "OUT_OF_BOUNDS", cuda_kernel(square + "if (i == 0) a.y[a.n] = 0;")},
      {"WritesPastItsWorkspace", "OUT_OF_BOUNDS",
       cuda_kernel(square + "static_cast<float*>(a.workspace)[a.n] = 0;", launch, scratch)},
      {"ChangesItsInput", "INPUT_MODIFIED", cuda_kernel(square + "if (i == 0) const_cast<float*>(a.x)[0] = 7;")},
      {"RoundsToHalf", "PRECISION_MEAN", cuda_kernel("if (i < a.n) a.y[i] = float(op::bf16(a.x[i])) * a.x[i];")},
      {"FollowsAWildPointer", "DEVICE_ERROR", cuda_kernel("a.y[i + (int64_t{1} << 40)] = 0;")},
      {"AsksForTooLargeABlock", "DEVICE_ERROR", cuda_kernel(square, "square<<<1, 4096, 0, stream>>>(a);")},
      {"AsksTheDriverForACopy", "DEVICE_ERROR",
       cuda_kernel(square, R"(void* f; cudaGetDriverEntryPointByVersion("cuMemcpy", &f, 12000, 0);)" + launch)},
      {"NeverEnds", "TIMED_OUT", cuda_kernel("for (long start = clock64(); clock64() - start < 1e11;) {}" + square)},
      {"IncludesThrust", "VENDOR_KERNEL_INCLUDED", cuda_kernel(square, launch, "#include <thrust/version.h>")},
      {"ReadsPastTheEnd",
       "SANITIZER_REPORT",
       cuda_kernel("const float x = static_cast<const volatile float*>(a.x)[i]; if (i < a.n) a.y[i] = x * x;"),
       {}},
      {"RacesInSharedMemory",
       "SANITIZER_REPORT",
       cuda_kernel("__shared__ volatile int last; last = i; if (last < 0) return;" + square),
       {}},
  };
}

INSTANTIATE_TEST_SUITE_P(Devices, WrongCudaKernel, ::testing::ValuesIn(wrong_cuda_kernels()),
                         [](const auto& wrong) { return wrong.param.name; });

// The wait is counted in the card's own nanoseconds, so the bound holds on a busy machine too. It is too short for the
// host's clock to see.
TEST_F(CudaOnGpu, WorkOnAnyStreamIsBetweenTheEvents) {
  const std::string now =
      R"(__device__ long now() { long t; asm volatile("mov.u64 %0, %globaltimer;" : "=l"(t)); return t; })";
  const std::string waits = "for (long start = now(); i == 0 && now() - start < 50000;) {}" + std::string(cuda_square);
  for (const char* host : {"cudaStream_t side; cudaStreamCreateWithFlags(&side, cudaStreamNonBlocking);"
                           "square<<<blocks, 256, 0, side>>>(a); cudaStreamDestroy(side);",
                           "square<<<blocks, 256, 0, cudaStreamPerThread>>>(a);", "square<<<blocks, 256>>>(a);",
                           "square<<<blocks, 256, 0, stream>>>(a); cudaDeviceSynchronize();"})
    EXPECT_GT(only_case(verify(cuda_kernel(waits, host, now))).event_us, 48) << host;
}

TEST_F(CudaOnGpu, HostCodeThatKeepsTheCardWaitingIsCharged) {
  amend_operator("allow", "{symbols: [nanosleep]}");
  const std::string sleep = "const timespec pause{0, 2'000'000}; nanosleep(&pause, nullptr);";
  const PerformanceCase timed = only_case(verify(cuda_kernel(cuda_square, sleep + cuda_launch)));
  EXPECT_GT(timed.us, 1500);
  EXPECT_GE(timed.launch_us, 2000);
}

TEST_F(CudaOnGpu, AKernelWithTensorMapsIsDeliveredAndCalledFromPytorch) {
  if (environment_["OPSMITH_PYTHON"].empty()) GTEST_SKIP() << "set OPSMITH_PYTHON to a Python with PyTorch for CUDA";
  amend_operator("reference", "model.py");
  write("op/model.py", "def reference(a):\n    return a.x * a.x\n");
  const CliResult result = verify(test_kernel("tensor_map.cu"), {});
  ASSERT_EQ(result.exit, 0) << result;
  EXPECT_TRUE(only_case(result).eager_us);
  EXPECT_TRUE(only_case(result).compiled_us) << verdict_of(result).performance.compiled_problem.value_or("");

  environment_["OPSMITH_TORCH_COMPILE"] = "0";
  write("recording/recording.yaml", "{format: 1, op: square}");
  write_tree(path("recording/1-port/001/kernel"), test_kernel("tensor_map.cu"));
  const CliResult run = opsmith({"run", "op", "--mode", "port", "--target", "cuda", "--backend", "replay", "-B",
                                 "from=recording", "--workspace", "ws"},
                                environment_);
  ASSERT_EQ(run.exit, 0) << run;
  ASSERT_EQ(opsmith({"export", "ws", "--out", "export"}).exit, 0);
  const RunResult used = run_command({.argv = {environment_["OPSMITH_PYTHON"], "-B", "-c", R"(import runpy, torch
x = torch.randn(1001, device="cuda")
model = runpy.run_path("export/model_new.py")["ModelNew"]()
assert torch.equal(model(x), x * x)
graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    y = model(x)
x += 1
graph.replay()
assert torch.equal(y, x * x))"},
                                      .environment = inherited_environment(),
                                      .directory = path()});
  EXPECT_TRUE(used.ok()) << used.out << used.err;
}

TEST_F(CudaOnGpu, AnotherCardsProfileIsRefused) {
  const CliResult first = verify(cuda_kernel(cuda_square), {"--quick", "--hw", "H100"});
  const CliResult second = verify(cuda_kernel(cuda_square), {"--quick", "--hw", "H200"});
  EXPECT_THAT(first.err + second.err, HasSubstr("but the hardware profile is for"));
}

}  // namespace
}  // namespace opsmith::test
