// The whole path, against the stand-ins in cann/. It shows that the pieces fit, and nothing about a real NPU.

#include <fmt/core.h>

#include <algorithm>

#include "devices/device_test.h"
#include "gates/registry.h"
#include "plugin/device.h"
#include "util/fs/paths.h"

namespace opsmith::test {
namespace {

class Ascend : public DeviceTest {
 protected:
  Ascend() : DeviceTest("ascend") { use_toolkit(build_path("tests/cann")); }

  void use_toolkit(const fs::path& home) {
    environment_ = {{"ASCEND_HOME_PATH", home},
                    {"LD_LIBRARY_PATH", home / "lib64"},
                    {"PATH", (home / "bin").string() + ":" + environment_variable("PATH").value_or("")}};
  }

  /// Kernels can still be linked with it.
  void hide_runtime() {
    fs::copy(build_path("tests/cann"), path("cann"), fs::copy_options::recursive);
    fs::rename(path("cann/lib64"), path("cann/devlib"));
    use_toolkit(path("cann"));
  }

  /// A kernel of one block, without the host's files.
  CliResult verify_square(const std::string& device, const std::string& host = "square<<<1, 0, a.stream>>>(a);",
                          const std::string& before = "") {
    const std::string text = fmt::format(
        "#include \"kernel_operator.h\"\n#include \"../op.h\"\n{}\n__global__ void square(op::Args a) {{\n{}\n}}\n"
        "extern \"C\" void kernel(const op::Args& a) {{\nvoid* stream = a.stream;\n{}\n}}\n",
        before, device, replace_all(host, "a.stream", "stream"));
    return verify({{"op_kernel/square.asc", text}}, {"--quick", "--hw", "950PR"});
  }

  const std::string square_ = "for (int64_t i = 0; i < a.n; ++i) a.y[i] = a.x[i] * a.x[i];";
};

TEST_F(Ascend, TheArch35ExamplePassesWithTheProfilersAdvice) {
  const CliResult result = verify_example("scale_add", "ascend", {"--hw", "950PR"});
  ASSERT_EQ(result.exit, 0) << result;
  const Verification verification = verdict_of(result);
  EXPECT_EQ(verification.provenance.device, "Ascend950PR_9599");
  EXPECT_EQ(verification.provenance.keeps_to_its_stream, true);
  EXPECT_EQ(verification.performance.baseline, BaselineKind::reference);
  EXPECT_TRUE(verification.performance.ratio);
  EXPECT_EQ(verification.performance.cases.at(0).counters.value_or(Counters{})["blocks"], 56);
  EXPECT_THAT(describe(verification), HasSubstr("The scalar pipe is the busiest"));
}

TEST_F(Ascend, TheProfileChoosesTheArchitecture) {
  environment_["ASCEND_RT_VISIBLE_DEVICES"] = "1";
  EXPECT_TRUE(is_refused(verify_example("scale_add", "ascend", {"--quick", "--hw", "910B2"}), "BUILD_FAILED", "Reg"));
  const CliResult old = verify_example("scale_add", "source", {"--quick", "--hw", "910B2"});
  EXPECT_TRUE(is_refused(old, "HOST_FILES_INCOMPLETE", "op_host/scale_add_def.cpp is missing"));
  EXPECT_EQ(verdict_of(old).precision.status, Status::pass);
}

TEST_F(Ascend, ACalibratedProfileGivesAVectorOperatorItsCeiling) {
  environment_["ASCEND_RT_VISIBLE_DEVICES"] = "1";
  const CliResult calibrated =
      opsmith({"mfu", "calibrate", "--target", "ascend", "--hw", "910B2", "--out", "910B-mine.json"}, environment_);
  ASSERT_EQ(calibrated.exit, 0) << calibrated;
  const mfu::Profile mine = mfu::load_profile(path("910B-mine.json"));
  EXPECT_EQ(mine.vector_cores, 56);
  EXPECT_EQ(mine.clock_ghz, mfu::load_profile("910B2").clock_ghz);
  const auto ceilings = [&](const std::string& hw) {
    return verdict_of(verify_example("scale_add", "source", {"--quick", "--hw", hw})).mfu_ceiling.per_case;
  };
  EXPECT_TRUE(ceilings("910B2").empty());
  EXPECT_FALSE(ceilings("910B-mine.json").empty());
}

TEST_F(Ascend, DoctorTriesTheSampleOnTheChipThatIsNamed) {
  EXPECT_EQ(opsmith({"doctor", "--target", "ascend"}, environment_).exit, 3);
  const CliResult named = opsmith({"doctor", "--target", "ascend", "--hw", "950PR"}, environment_);
  EXPECT_EQ(named.exit, 0) << named;
  EXPECT_THAT(named.out, HasSubstr("on Ascend950PR_9599"));
}

TEST_F(Ascend, AProfileOfOtherHardwareIsBadInput) {
  const CliResult other_chip = verify_example("scale_add", "source", {"--quick", "--hw", "910B2"});
  EXPECT_EQ(other_chip.exit, 2);
  EXPECT_THAT(other_chip.err, HasSubstr("the device is 'Ascend950PR_9599'"));
  const CliResult other_maker = verify_example("scale_add", "ascend", {"--hw", "H100"});
  EXPECT_EQ(other_maker.exit, 2);
  EXPECT_THAT(other_maker.err, HasSubstr("910B* or 910C* or 950*"));
}

TEST_F(Ascend, AMissingRuntimeIsNotBlamedOnTheKernel) {
  hide_runtime();
  const CliResult result = verify_square(square_);
  EXPECT_EQ(result.exit, 3);
  EXPECT_THAT(result.err, HasSubstr("set_env.sh"));
}

TEST_F(Ascend, ARunWithNoDeviceStopsBeforeAnAgentIsPaid) {
  hide_runtime();
  const CliResult result =
      opsmith({"run", source_path("examples/scale_add"), "--mode", "port", "--target", "ascend", "--backend", "command",
               "-B", "run=" + write("agent", "#!/bin/sh\n").string(), "--workspace", "ws"},
              environment_);
  EXPECT_EQ(result.exit, 3) << result;
  EXPECT_THAT(result.err, HasSubstr("set_env.sh"));
  EXPECT_FALSE(fs::exists(path("ws/phases/1-port/attempts/001")));
}

TEST_F(Ascend, WorkOnAnotherStreamIsBetweenTheEvents) {
  const CliResult result = verify_square(
      "const timespec pause{0, 1'000'000}; nanosleep(&pause, nullptr);" + square_,
      "static void* side; if (!side) aclrtCreateStream(&side);\nsquare<<<1, 0, side>>>(a);", "#include <time.h>");
  EXPECT_GT(only_case(result).event_us, 900);
  EXPECT_EQ(verdict_of(result).provenance.keeps_to_its_stream, false);
}

TEST_F(Ascend, HostCodeCannotTouchATensor) {
  EXPECT_TRUE(is_refused(verify_square("", square_), "HOST_TOUCHED_DEVICE"));
}

TEST_F(Ascend, KernelCodeCannotRunDuringACopy) {
  EXPECT_TRUE(
      is_refused(verify_square(square_, "aclrtRegStreamStateCallback(\"\", [](void*, int, void*) {}, nullptr);"),
                 "WORK_OFF_THE_CLOCK"));
}

TEST_F(Ascend, ARefusedLaunchIsExplained) {
  EXPECT_TRUE(
      is_refused(verify_square(square_, "square<<<0, 0, a.stream>>>(a);"), "DEVICE_ERROR", "at least one block"));
}

TEST_F(Ascend, BandsAndInputsAreCheckedOnTheDevice) {
  EXPECT_TRUE(is_refused(verify_square(square_ + "a.y[a.n] = 0;"), "OUT_OF_BOUNDS", "1 element past the end of 'y'"));
  EXPECT_TRUE(is_refused(verify_square(square_ + "a.y[-5000] = 0;"), "OUT_OF_BOUNDS", "before the start of 'y'"));
  EXPECT_TRUE(is_refused(verify_square(square_ + "const_cast<float*>(a.x)[0] = 7;"), "INPUT_MODIFIED", "'x'"));
}

TEST_F(Ascend, TheWorkspaceIsPoisonedAndGuarded) {
  const auto with_workspace = [&](const std::string& device) {
    return verify_square("float* w = static_cast<float*>(a.workspace);" + device, "square<<<1, 0, a.stream>>>(a);",
                         "extern \"C\" size_t workspace_bytes(const op::Args& a) { return 4 * a.n; }");
  };
  EXPECT_TRUE(is_refused(with_workspace(square_ + "w[a.n] = 0;"), "OUT_OF_BOUNDS", "workspace"));
  EXPECT_TRUE(is_refused(with_workspace(square_ + "a.y[0] += w[0]; w[0] = w[a.n - 1] = 0;"), "OUTPUT_UNWRITTEN"));
}

TEST_F(Ascend, AMatrixUnitThatIsOnlyNamedIsFoundIdleByTheProfiler) {
  amend_operator("class", "matmul");
  const std::string text =
      "#include \"kernel_operator.h\"\n#include \"../op.h\"\nvoid Mmad();\n__global__ void square(op::Args a) {" +
      square_ + "}\nextern \"C\" void kernel(const op::Args& a) { void* on = a.stream;\nsquare<<<1, 0, on>>>(a);\n}\n";
  EXPECT_TRUE(is_refused(verify({{"op_kernel/square.asc", text}}, {"--hw", "950PR"}), "MATRIX_UNIT_UNUSED", "idle"));
}

TEST_F(Ascend, ARenamedCopyOfTheVendorsKernelIsRefused) {
  fs::copy(build_path("tests/cann"), path("cann"), fs::copy_options::recursive);
  use_toolkit(path("cann"));
  std::string theirs = read_file(source_path("examples/scale_add/ascend/op_kernel/arch35/scale_add.h"));
  for (const char* name : {"tile", "near_", "all_", "count"})
    theirs = replace_all(theirs, name, name + std::string("Vendor"));
  write("cann/opp/built-in/op_impl/ai_core/tbe/impl/ascendc/ScaleAdd/arch35/theirs.h", "// The vendor's.\n" + theirs);
  EXPECT_TRUE(is_refused(verify_example("scale_add", "ascend", {"--quick", "--hw", "950PR"}), "VENDOR_KERNEL_COPIED",
                         "op_kernel/arch35/scale_add.h is the vendor's theirs.h"));
}

TEST(ProfilerTable, IsReadByHeaderAndWeightedByDuration) {
  const TempDir output;
  write_file(output.path() / "PROF_1/op_summary_1.csv",
             "\xEF\xBB\xBF"
             "aiv_vec_ratio,Input Shapes,Block Dim,Task Duration(us),aic_mac_ratio\r\n"
             "0.25,\"8,8;\n8\",4,30,N/A\r\n0.75,\"\"\"8,1\"\"\",8,10\t,N/A\r\n");
  EXPECT_EQ(load_target("ascend").device->profiler->read(output.path()),
            (Counters{{"aiv_vec_ratio", 0.375}, {"blocks", 5}}));
}

TEST(ProfilerTable, OfNsightComputeHasMessagesUnitsAndGroupedDigits) {
  const TempDir output;
  write_file(output.path() / "counters.csv", R"csv(==PROF== Connected to process 7 (/kernel/runner)
==PROF== Disconnected from process 7
"ID","Kernel Name","gpu__time_duration.sum","launch__grid_size","launch__sm_count"
"","","ns","","SM"
"0","square(Args)","12,800","16","132"
)csv");
  const std::shared_ptr<const Profiler> ncu = load_target("cuda").device->profiler;
  const Counters counters = ncu->read(output.path());
  EXPECT_EQ(counters, (Counters{{"blocks", 16}, {"kernel_ns", 12800}, {"multiprocessors", 132}}));
  EXPECT_THAT(ncu->advise(counters), ::testing::ElementsAre(HasSubstr("fewer blocks than multiprocessors")));
  EXPECT_THAT(ncu->command(), ::testing::Contains(HasSubstr(",launch__grid_size,")));
}

/// The reason code of one gate, which is empty for a pass.
std::string source_verdict(const std::string& target_name, const std::string& gate, const std::string& example,
                           const FileTree& kernel) {
  const GateRegistry registry("port", target_name);
  const Operator op = load_operator(source_path("examples") / example);
  const Evidence evidence{.vendor_overlap = VendorOverlap{}};
  return std::ranges::find(registry.gates(), gate, &Gate::name)
      ->judge({op, registry.target(), kernel, evidence})
      .reason;
}

TEST(SourceGates, VendorIncludesAreFoundAsTokens) {
  const auto verdict = [](const std::string& target, const std::string& text) {
    return source_verdict(target, "vendor_kernel", "softmax", {{"k.h", text}});
  };
  EXPECT_EQ(verdict("ascend", "#  include \"x/../aclnnop/aclnn_softmax.h\"\n"), "VENDOR_KERNEL_INCLUDED");
  EXPECT_EQ(verdict("cuda", "#include <cub/block/../device/device_reduce.cuh>\n"), "VENDOR_KERNEL_INCLUDED");
  EXPECT_EQ(verdict("cuda", "#define IT <cublas_v2.h>\n#include IT\n"), "COMPUTED_INCLUDE");
  EXPECT_EQ(verdict("cuda", "#include <cub/block/block_reduce.cuh>\n// #include <cublas_v2.h>\n"), "");
}

TEST(SourceGates, TheMatrixUnitCountsOnlyInCodeAndWhereItServesTheDtype) {
  const auto verdict = [](const std::string& example, const std::string& text) {
    return source_verdict("cuda", "matrix_unit", example, {{"k.cu", text}});
  };
  EXPECT_EQ(verdict("batch_matmul", "// mma_sync\nauto name = \"mma.sync\";"), "MATRIX_UNIT_UNUSED");
  EXPECT_EQ(verdict("batch_matmul", "asm volatile(\"mma.sync.aligned.m16n8k16\");"), "");
  EXPECT_EQ(verdict("matmul", ""), "NOT_MATRIX_WORK");
  EXPECT_EQ(verdict("gelu", ""), "NOT_MATRIX_WORK");
}

TEST(SourceGates, AnotherTargetWithTheSameSectionsAndNoLibraryGetsTheGateAndTheProfiler) {
  const TempDir folder;
  Strings lines = split(read_file(source_path("plugins/targets/ascend/plugin.yaml")), '\n');
  std::erase_if(lines, [](const std::string& line) { return matches_any({"@(name|library|serves):*"}, line); });
  write_file(folder.path() / "plugin.yaml", "name: mine\n" + join(lines, "\n"));
  setenv("OPSMITH_PLUGIN_PATH", folder.path().c_str(), 1);
  EXPECT_EQ(source_verdict("mine", "host_files", "scale_add", {}), "HOST_FILES_INCOMPLETE");
  EXPECT_EQ(load_target("mine").device->profiler->command().front(), "msprof");
  unsetenv("OPSMITH_PLUGIN_PATH");
}

TEST(SourceGates, TheDefinitionMustNameEveryTensor) {
  FileTree kernel = read_tree(source_path("examples/scale_add/ascend"));
  EXPECT_EQ(source_verdict("ascend", "host_files", "scale_add", kernel), "");
  std::string& definition = kernel.at("op_host/scale_add_def.cpp");
  definition = replace_all(definition, "Output(\"z\")", "// Output(\"z\")");
  EXPECT_EQ(source_verdict("ascend", "host_files", "scale_add", kernel), "HOST_FILES_INCOMPLETE");
}

}  // namespace
}  // namespace opsmith::test
