#include <fmt/core.h>

#include "devices/device_test.h"
#include "measure/toolchain/builder.h"
#include "op/header.h"
#include "plugin/device.h"
#include "util/fs/paths.h"

namespace opsmith::test {
namespace {

bool has_gpu() { return fs::exists("/dev/nvidiactl"); }

class Cuda : public DeviceTest {
 protected:
  Cuda() : DeviceTest("cuda") { environment_["CUDA_HOME"] = environment_variable("CUDA_HOME").value_or(""); }
  void SetUp() override {
    if (!find_program("nvcc")) GTEST_SKIP() << "nvcc is not in PATH; see tools/install-nvcc";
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

TEST_F(Cuda, ATensorCoreKernelBuildsAndImportsOnlyWhatIsAllowed) {
  const Operator op = load_operator(source_path("examples/batch_matmul"));
  FileTree files = read_tree(source_path("examples/batch_matmul/cuda"));
  files["op.h"] = kernel_header(op, Direction::forward, Dtype::bf16);
  setenv("OPSMITH_CACHE", path("cache").c_str(), 1);
  const Builder builder(load_target_for("cuda", ""), op, SandboxKind::bubblewrap);
  const Binary binary = builder.build({"kernel", files});
  ASSERT_TRUE(binary.is_loadable()) << binary.evidence.log;
  EXPECT_THAT(binary.evidence.imported_symbols, ::testing::Contains(HasSubstr("cudaLaunchKernel")));
  for (const std::string& symbol : binary.evidence.imported_symbols)
    EXPECT_TRUE(matches_any(builder.target().own_language().allowed_symbols, symbol)) << symbol;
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

// The wait is counted in the device's own nanoseconds, so the bound holds on a busy machine too.
TEST_F(CudaOnGpu, WorkLeftOnAnotherStreamIsCharged) {
  amend_operator("dims", "{n: {min: 1048576, max: 1048576}}");
  amend_operator("cases", "[{n: 1048576}]");
  const std::string now =
      R"(__device__ long now() { long t; asm volatile("mov.u64 %0, %globaltimer;" : "=l"(t)); return t; })";
  const CliResult result =
      verify(cuda_kernel("for (long start = now(); i == 0 && now() - start < 2000000;) {}" + std::string(cuda_square),
                         "static cudaStream_t side; if (!side) cudaStreamCreateWithFlags(&side, cudaStreamNonBlocking);"
                         "square<<<blocks, 256, 0, side>>>(a);",
                         now));
  ASSERT_EQ(result.exit, 0) << result;
  EXPECT_GT(verdict_of(result).performance.us.value_or(0), 1000);
}

TEST_F(CudaOnGpu, AnotherCardsProfileIsRefused) {
  const CliResult first = verify(cuda_kernel(cuda_square), {"--quick", "--hw", "H100"});
  const CliResult second = verify(cuda_kernel(cuda_square), {"--quick", "--hw", "H200"});
  EXPECT_THAT(first.err + second.err, HasSubstr("but the hardware profile is for"));
}

}  // namespace
}  // namespace opsmith::test
