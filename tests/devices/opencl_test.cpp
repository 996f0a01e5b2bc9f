// These run on whatever OpenCL device the machine has, which is PoCL in CI.

#include <fmt/core.h>

#include "devices/device_test.h"
#include "util/fs/paths.h"

namespace opsmith::test {
namespace {

class OpenCl : public DeviceTest {
 protected:
  OpenCl() : DeviceTest("opencl") {}

  static FileTree kernel(const std::string& host, const std::string& value = "load_real(x, i) * load_real(x, i)") {
    return {
        {"square.cl", fmt::format("__kernel void square(__global const real* x, __global real* y) {{\n"
                                  "  const long i = get_global_id(0);\n  store_real(y, i, {});\n}}\n",
                                  value)},
        {"host.cpp", fmt::format("#include <thread>\n#include \"launch.h\"\nstatic opencl::Kernel square(\"square\");\n"
                                 "extern \"C\" void kernel(const op::Args& a) {{ {} }}\n",
                                 host)}};
  }

  const std::string launch_ = "square(a, {a.n}, {}, a.x, a.y);";
};

TEST_F(OpenCl, ThePortOfAnAvx2KernelPassesAgainstItsSource) {
  const CliResult result = verify_example("l2norm", "opencl");
  ASSERT_EQ(result.exit, 0) << result;
  const Verification verification = verdict_of(result);
  EXPECT_EQ(verification.performance.baseline, BaselineKind::source);
  EXPECT_TRUE(verification.performance.ratio);
  EXPECT_TRUE(verification.provenance.device);
  EXPECT_GT(verification.performance.cases.at(0).event_us, 0);
  EXPECT_EQ(verification.mfu_ceiling.per_case.size(), 1);
  EXPECT_EQ(verification.gates.at("sanitizer").reason, "NOT_ON_TARGET");
}

// Sleeping can only take longer on a busy machine, so the bounds hold there too.
TEST_F(OpenCl, SlowHostCodeIsChargedByWhicheverClockSeesIt) {
  amend_operator("allow", "{symbols: [nanosleep]}");
  amend_operator("dims", "{n: {min: 262144, max: 262144}}");
  amend_operator("cases", "[{n: 262144}]");
  const std::string sleep = "{ const timespec pause{0, 20'000'000}; nanosleep(&pause, nullptr); }";
  const PerformanceCase before = only_case(verify(kernel(sleep + launch_)));
  EXPECT_GT(before.us, 15000);
  EXPECT_GE(before.launch_us, 20000);
  EXPECT_LT(before.event_us, before.us);
  EXPECT_GT(only_case(verify(kernel(launch_ + "clFinish(cl_command_queue(a.stream));" + sleep + launch_))).event_us,
            15000);
}

TEST_F(OpenCl, APytorchThatCannotReachTheDeviceIsNoBaseline) {
  environment_["OPSMITH_PYTHON"] = environment_variable("OPSMITH_PYTHON").value_or("");
  if (environment_["OPSMITH_PYTHON"].empty()) GTEST_SKIP() << "set OPSMITH_PYTHON: see tools/install-pytorch";
  target_ = "mine";
  fs::copy(source_path("plugins/targets/opencl"), path("mine"), fs::copy_options::recursive);
  const std::string manifest = replace_all(read_file(path("mine/plugin.yaml")), "name: opencl", "name: mine");
  write("mine/plugin.yaml", replace_all(manifest, "  host: cpu\n", "  host: cpu\n  torch: cuda\n"));
  environment_.insert(
      {{"OPSMITH_PLUGIN_PATH", path("mine")}, {"CUDA_VISIBLE_DEVICES", "-1"}, {"OPSMITH_TORCH_COMPILE", "0"}});
  amend_operator("reference", "model.py");
  write("op/model.py", "def reference(a):\n    return a.x * a.x\n");
  const CliResult result = verify(kernel(launch_));
  ASSERT_EQ(result.exit, 0) << result;
  EXPECT_FALSE(verdict_of(result).performance.ratio);
  EXPECT_THAT(describe(verdict_of(result)), HasSubstr("finds no CUDA device"));
}

TEST_F(OpenCl, HalfTypesAreStored) {
  amend_operator("dtypes", "[fp16, bf16]");
  const CliResult result = verify(kernel(launch_));
  EXPECT_EQ(result.exit, 0) << result;
}

TEST_F(OpenCl, AStartingKernelWithoutDeviceCodeIsTimedOnTheHost) {
  write("op/kernel/old.cpp",
        "#include \"op.h\"\nextern \"C\" void kernel(const op::Args& a) {\n#pragma omp parallel for\n"
        "  for (int64_t i = 0; i < a.n; ++i) a.y[i] = a.x[i] * a.x[i];\n}\n");
  const CliResult result = verify(kernel(launch_), {"--quick", "--evidence", "evidence.json"});
  ASSERT_EQ(result.exit, 0) << result;
  EXPECT_TRUE(verdict_of(result).performance.ratio);
  const std::vector<StageRecord> stages = read_evidence(path("evidence.json")).stages;
  EXPECT_THAT(stages, ::testing::Contains(::testing::Field(&StageRecord::name, "compile old.cpp")));
}

TEST_F(OpenCl, ACompileErrorNamesItsLine) {
  EXPECT_TRUE(is_refused(verify(kernel(launch_, "undeclared")), "BUILD_FAILED", "square.cl:3"));
}

TEST_F(OpenCl, WorkOnTheHostIsRefused) {
  const CliResult result = verify(kernel("for (int64_t i = 0; i < a.n; ++i) a.y[i] = a.x[i] * a.x[i];"));
  EXPECT_TRUE(is_refused(result, "NO_DEVICE_LAUNCH") || is_refused(result, "HOST_TOUCHED_DEVICE")) << result;
}

TEST_F(OpenCl, AThreadIsRefused) {
  EXPECT_TRUE(is_refused(verify(kernel(launch_ + "std::thread([] {}).join();")), "FORBIDDEN_SYMBOL", "std::thread"));
}

TEST_F(OpenCl, AGridPastTheEndIsRefused) {
  EXPECT_TRUE(is_refused(verify(kernel("square(a, {a.n + 1}, {}, a.x, a.y + 1);")), "OUT_OF_BOUNDS", "'y'"));
}

TEST_F(OpenCl, AMissingDeviceIsNotBlamedOnTheKernel) {
  environment_["OPSMITH_OPENCL_DEVICE"] = "no such device";
  const CliResult result = verify(kernel(launch_));
  EXPECT_EQ(result.exit, 3);
  EXPECT_THAT(result.err, HasSubstr("cannot find an OpenCL device"));
}

}  // namespace
}  // namespace opsmith::test
