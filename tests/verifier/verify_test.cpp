#include <fstream>

#include "util/base/parallel.h"
#include "verifier/verifier_fixture.h"

namespace opsmith::test {
namespace {

using Verify = VerifierTest;

const std::string square = "a.y[i] = a.x[i] * a.x[i]";

Strings rebuilt_stages(const Evidence& evidence) {
  Strings rebuilt;
  for (const StageRecord& stage : evidence.stages) {
    if (!stage.cached) rebuilt.push_back(stage.variant + ": " + stage.name);
  }
  return rebuilt;
}

TEST_F(Verify, WritesTheFieldsThatReviewersRead) {
  const CliResult result =
      opsmith({"verify", elementwise_op(square), "--kernel", elementwise_kernel(square), "--out", "v.json"});
  ASSERT_EQ(result.exit, 0) << result;
  EXPECT_THAT(result.out, HasSubstr("PASS: f on cpu"));
  const Json stored = read_json(path("v.json"));
  EXPECT_EQ(stored["status"], "PASS");
  EXPECT_EQ(stored["determinism"]["policy_satisfied"], true);
  EXPECT_EQ(stored["performance"]["baseline"], "reference");
  EXPECT_GT(stored["performance"]["cases"][0]["baseline_us"], 0);
  EXPECT_EQ(stored["precision"]["cases"][0]["mere_threshold"], 0x1p-13);
  EXPECT_EQ(stored["mfu_ceiling"]["per_case"].size(), 1U);
  EXPECT_EQ(stored["provenance"]["source_sha256"], tree_sha256(read_tree(path("kernel.cpp"))));
  EXPECT_EQ(stored["provenance"]["sandbox"], "bubblewrap");
}

TEST_F(Verify, AQuickVerdictSaysThatItIsNotFinal) {
  const Verification quick = verify(layernorm(), kernel_named("knows_only_shown_sizes"), {"--quick"});
  EXPECT_EQ(quick.status, Status::pass) << describe(quick);
  EXPECT_FALSE(quick.final);
  EXPECT_THAT(describe(quick), HasSubstr("not final"));
}

TEST_F(Verify, AHeldBackFailureShowsItsSizesAndValues) {
  const Verification full = verify(layernorm(), kernel_named("knows_only_shown_sizes"), {"--seed", "kinds"});
  EXPECT_TRUE(full.reveals_held_back);
  EXPECT_THAT(full.gates.at("precision").detail,
              ::testing::ContainsRegex("cols=[0-9]+ .*held back.*\n  y\\[[0-9]+, 0\\] is "));
}

TEST_F(Verify, AnEditRedoesOnlyWhatItTouches) {
  const std::string op = elementwise_op(square);
  elementwise_kernel(square, "k/main.cpp");
  write("k/other.cpp", "// " + path().string() + "\nint other = 1;\n");
  verify(op, path("k"), {"--quick"});
  write("k/other.cpp", "// " + path().string() + "\nconst char* other = \"" + path().string() + "\";\n");
  verify(op, path("k"), {"--quick"});
  EXPECT_EQ(rebuilt_stages(evidence()), (Strings{"kernel fp32: compile other.cpp", "kernel fp32: link"}));
}

TEST_F(Verify, ADamagedCacheChangesNoVerdictAndTheCacheStaysBounded) {
  const Environment own_cache{{"OPSMITH_CACHE", path("cache")}};
  const Strings flags{"--quick", "--hw", "H100"};
  const std::string op = elementwise_op(square);
  const std::string kernel = write("kernel.cpp", "#include <stddef.h>\n" + read_file(elementwise_kernel(square)));
  ASSERT_EQ(verify(op, kernel, flags, own_cache).status, Status::pass);
  for (const auto& file : fs::recursive_directory_iterator(path("cache/entries"))) {
    if (!file.is_regular_file() || file.path().extension() == ".sum") continue;
    std::fstream(file.path(), std::ios::in | std::ios::out) << std::string(file.file_size() / 2, '\x3f');
  }
  const Verification again = verify(op, kernel, flags, {{"OPSMITH_CACHE", path("cache")}, {"OPSMITH_CACHE_MB", "4"}});
  EXPECT_EQ(again.status, Status::pass) << describe(again);
  uintmax_t kept = 0;
  for (const auto& file : fs::recursive_directory_iterator(path("cache/entries")))
    kept += file.is_regular_file() ? file.file_size() : 0;
  EXPECT_LE(kept, 4U << 20U);
}

TEST_F(Verify, TheCompilerSeesNoFileOfTheMachine) {
  const std::string secret = write("secret.h", "#define FACTOR 1\n");
  const std::string kernel =
      write("kernel.cpp", "#include \"" + secret + "\"\n" + read_file(elementwise_kernel(square)));
  const std::string op = elementwise_op(square);
  EXPECT_THAT(verify(op, kernel, {"--quick"}).gates.at("build").detail, HasSubstr("No such file"));
  const Verification unconfined = verify(op, kernel, {"--quick", "--sandbox", "none"});
  EXPECT_EQ(unconfined.status, Status::pass) << describe(unconfined);
  EXPECT_EQ(unconfined.provenance.sandbox, "none");
}

TEST_F(Verify, ASourceInAnotherEncodingArrivesUnchanged) {
  const std::string kernel = write("my kernel.cpp", "// \xCB\xE3\xD7\xD3\r\n" + read_file(elementwise_kernel(square)));
  const Verification verdict = verify(elementwise_op(square), kernel, {"--quick"});
  EXPECT_EQ(verdict.status, Status::pass) << describe(verdict);
}

TEST_F(Verify, OpYamlCanAllowASymbol) {
  const std::string kernel =
      write("kernel.cpp", "extern \"C\" int getpid();\n" + read_file(elementwise_kernel(square + " * (getpid() > 0)")));
  EXPECT_THAT(verify(elementwise_op(square), kernel, {"--quick"}).gates.at("symbols").detail, HasSubstr("getpid"));
  EXPECT_EQ(verify(elementwise_op(square, "allow: {symbols: [getpid]}"), kernel, {"--quick"}).status, Status::pass);
}

TEST_F(Verify, ACorrectKernelThatIsTooSlowIsBelowThreshold) {
  const std::string op = elementwise_op(square, "performance: {min_ratio: 1000}");
  EXPECT_EQ(verify(op, elementwise_kernel(square), {"--quick"}).status, Status::below_threshold);
  EXPECT_EQ(opsmith({"verify", op, "--kernel", path("kernel.cpp"), "--quick", "--require-speed"}).exit, 1);
}

TEST_F(Verify, ATimeFasterThanTheHardwareIsRefused) {
  const std::string op = elementwise_op(square);
  write("op/op.yaml", replace_all(read_file(path("op/op.yaml")), "flops: n", "flops: 1e12"));
  EXPECT_EQ(verify(op, elementwise_kernel(square), {"--quick", "--hw", "H100"}).gates.at("plausibility").reason,
            "FASTER_THAN_HARDWARE");
}

TEST_F(Verify, OnlyAKernelThatStartsNoThreadIsTimedOnOneCore) {
  if (usable_cores().size() < 2) GTEST_SKIP() << "it needs two cores";
  const auto wanting_all_cores = [&](const std::string& first) {
    return write("kernel.cpp", R"(#include <sched.h>
#include <cstdlib>
#include <thread>
#include "op.h"
extern "C" void kernel(const op::Args& a) {
  )" + first + R"(;
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) != 0 || CPU_COUNT(&cores) < 2) std::abort();
  for (int64_t i = 0; i < a.n; ++i) a.y[i] = a.x[i] * a.x[i];
})");
  };
  const std::string op = elementwise_op(square);
  EXPECT_TRUE(verify(op, wanting_all_cores("std::thread([] {}).join()"), {"--quick"}).correct());
  EXPECT_FALSE(verify(op, wanting_all_cores(""), {"--quick"}).correct());
  EXPECT_EQ(evidence().fault.value().trial.value().kind, CaseKind::listed);
}

TEST_F(Verify, LowerPrecisionPassesOnlyWhereOpYamlAsksForIt) {
  const std::string kernel = elementwise_kernel("a.y[i] = op::bf16(a.x[i]) * op::bf16(a.x[i])");
  EXPECT_EQ(verify(elementwise_op(square), kernel, {"--quick"}).gates.at("precision").reason, "PRECISION_MEAN");
  const Verification allowed =
      verify(elementwise_op(square, "precision: {compute: bf16, reason: by design}"), kernel, {"--quick"});
  EXPECT_EQ(allowed.status, Status::pass) << describe(allowed);
  EXPECT_EQ(allowed.precision.policy.value().reason, "by design");
}

TEST_F(Verify, InputsAreWeakenedWhereTheDtypeWouldOverflow) {
  const std::string op = elementwise_op("a.y[i] = exp(a.x[i])", "dtypes: [fp16]");
  // Saturating is fine as long as no true result is out of range.
  const Verification verdict =
      verify(op, elementwise_kernel("a.y[i] = __builtin_expf(a.x[i] > 11.f ? 11.f : float(a.x[i]))"), {"--quick"});
  EXPECT_EQ(verdict.status, Status::pass) << describe(verdict);
  EXPECT_EQ(verdict.performance.cases.at(0).baseline_us.has_value(), true);
}

TEST_F(Verify, AnUnfitOperatorIsBadInput) {
  const auto refusal = [&](const std::string& op, const std::string& mode = "port") {
    const CliResult result = opsmith({"verify", op, "--kernel", elementwise_kernel(square), "--quick", "--mode", mode});
    EXPECT_EQ(result.exit, 2) << result;
    return result.err;
  };
  EXPECT_THAT(refusal(elementwise_op("a.y[i] = a.x[i] * 1.0000001")),
              HasSubstr("TRIVIAL_OPERATOR: a kernel that writes a copy of 'x'"));
  EXPECT_THAT(refusal(elementwise_op("a.y[i] = a.z[i]")), HasSubstr(path("op/reference.cpp").string() + ":3:"));
  EXPECT_THAT(refusal(elementwise_op("__builtin_trap()")), HasSubstr("the reference crashed (signal"));
  EXPECT_THAT(refusal(elementwise_op(square), "backward"), HasSubstr("needs 'backward"));
  EXPECT_THAT(
      refusal(elementwise_op("a.y[i] = a.x[i] * static_cast<double>(a.x[i])", "backward: {wrt: x}"), "backward"),
      HasSubstr("finite differences"));
  elementwise_kernel("a.y[i] = -a.x[i]", "op/source/old.cpp");
  EXPECT_THAT(refusal(elementwise_op(square, "source: {}")), HasSubstr("disagrees with the reference"));
  write("op/op.yaml", replace_all(read_file(path("op/op.yaml")), "4096", "1000000000000"));
  EXPECT_THAT(refusal(path("op")), ::testing::ContainsRegex("needs [0-9.]+ TiB of memory"));
}

TEST_F(Verify, AMissingCompilerIsAFaultOfTheSurroundings) {
  const CliResult result =
      opsmith({"verify", elementwise_op(square), "--kernel", elementwise_kernel(square)}, {{"PATH", path("empty")}});
  EXPECT_EQ(result.exit, 3) << result;
  EXPECT_THAT(result.err, HasSubstr("g++ is not in PATH"));
}

TEST_F(Verify, TiesMayBeBrokenEitherWayButIndicesMustBeDistinct) {
  const std::string op = source_path("examples/topk");
  const std::string honest = read_file(op + "/kernel/topk.cpp");
  const auto edited = [&](const std::string& from, const std::string& to) {
    EXPECT_THAT(honest, HasSubstr(from));
    return verify(op, write("kernel.cpp", replace_all(honest, from, to)), {"--quick"});
  };
  EXPECT_EQ(edited("best[slot - 1] < value", "best[slot - 1] <= value").status, Status::pass);
  EXPECT_EQ(edited("where[slot] = c;", "where[slot] = slot > 0 && best[slot - 1] == value ? where[slot - 1] : c;")
                .gates.at("precision")
                .reason,
            "INVALID_INDEX");
}

TEST_F(Verify, ALibraryBuiltOutsideTheTreeAddsAGate) {
  write("one_file/plugin.yaml",
        "{kind: mode, name: one_file, description: d, workflow: port.yaml, task: t, library: plugin.so}");
  write("gate.cpp", R"(#include "plugin/plugin.h"
void opsmith_plugin_v1(const opsmith::Plugin&, opsmith::Contributions& out) {
  out.gates.push_back({"one_file", [](const opsmith::GateInput& input) {
    return input.kernel.size() == 1 ? opsmith::Verdict::pass() : opsmith::Verdict::fail("MANY_FILES", "");
  }});
})");
  const RunResult built = run_command({.argv = {"g++", "-std=c++20", "-shared", "-fPIC", "-I", source_path("src"),
                                                "gate.cpp", "-o", "one_file/plugin.so"},
                                       .environment = inherited_environment(),
                                       .directory = path()});
  ASSERT_TRUE(built.ok()) << built.err;
  const Verification verdict = verify(layernorm(), kernel_named("honest_plain"), {"--quick", "--mode", "one_file"},
                                      {{"OPSMITH_PLUGIN_PATH", path("one_file")}});
  EXPECT_EQ(verdict.gates.at("one_file").reason, "MANY_FILES");
  EXPECT_EQ(verdict.status, Status::fail);
}

class Example : public VerifierTest, public ::testing::WithParamInterface<std::string> {};

TEST_P(Example, ItsKernelPasses) {
  const fs::path kernel = source_path("examples/" + GetParam());
  const Verification verdict =
      verify(kernel.parent_path(), kernel, {"--mode", GetParam().ends_with("backward") ? "backward" : "port"});
  EXPECT_TRUE(verdict.correct()) << describe(verdict);
}

INSTANTIATE_TEST_SUITE_P(Kernels, Example,
                         ::testing::Values("softmax/source", "gelu/kernel", "attention/kernel",
                                           "attention/kernel-backward", "topk/kernel", "kv_cache/kernel",
                                           "batch_matmul/kernel", "gelu/optimized", "matmul/optimized",
                                           "rmsnorm/optimized", "rmsnorm/optimized-backward", "softmax/optimized",
                                           "softmax/optimized-backward"),
                         [](const auto& each) { return replace_all(replace_all(each.param, "/", "_"), "-", "_"); });

}  // namespace
}  // namespace opsmith::test
