#include "verifier/verifier_fixture.h"

namespace opsmith::test {
namespace {

/// kernel/ is a wrong draft, and the agent writes a right kernel.
class BrokenBaseline : public VerifierTest {
 protected:
  CliResult run(const std::string& more_yaml) const {
    elementwise_op("a.y[i] = 2 * a.x[i] + 1", more_yaml);
    elementwise_kernel("a.y[i] = 2 * a.x[i] + 2", "op/kernel/kernel.cpp");
    const std::string right = read_file(elementwise_kernel("a.y[i] = 2 * a.x[i] + 1"));
    write("agent.sh", "#!/bin/sh\ncat > kernel/kernel.cpp <<'END'\n" + right + "END\n");
    return opsmith({"run", "op", "--mode", "port", "--backend", "command", "-B", "run=./agent.sh", "--hw", "H100",
                    "--workspace", "ws"});
  }
};

TEST_F(BrokenBaseline, UnderAMinimumRatioIsBadInputBeforeAnyTurn) {
  const CliResult result = run("performance: {min_ratio: 0.5}\n");
  EXPECT_EQ(result.exit, 2) << result;
  EXPECT_THAT(result.err,
              HasSubstr("op/kernel: min_ratio is measured against this baseline, and it is broken: its 'y'"));
  EXPECT_FALSE(fs::exists(path("ws/phases")));

  EXPECT_EQ(opsmith({"verify", "op", "--kernel", "kernel.cpp", "--quick", "--hw", "H100"}).exit, 2);
  EXPECT_EQ(verify(path("op"), path("op/kernel"), {"--quick", "--hw", "H100"}).status, Status::fail)
      << "whoever is mending the draft gets its verdict";
}

TEST_F(BrokenBaseline, WithNoMinimumOnlyCostsTheSpeedUp) {
  const CliResult result = run("");
  EXPECT_EQ(result.exit, 0) << result;
  EXPECT_THAT(result.err, HasSubstr("no speed-up will be stated"));
  EXPECT_FALSE(read_verification(path("ws/phases/1-port/verification.json")).performance.ratio);
  EXPECT_FALSE(read_evidence(path("ws/phases/1-port/evidence.json")).timings[0].baseline_us.empty())
      << "the worker records the times, and a gate sets them aside";
}

using SlowBaseline = VerifierTest;

TEST_F(SlowBaseline, IsTimedOnceForQuickVerdictsAndAfreshForEachFinalOne) {
  const std::string op = elementwise_op("a.y[i] = 2 * a.x[i] + 1", "description: " + path().string() + "\n");
  write("op/kernel/kernel.cpp", "#include <time.h>\n#include \"op.h\"\n// " + path().string() +
                                    "\nextern \"C\" void kernel(const op::Args& a) {\n"
                                    "  const timespec pause{0, 400000};\n  nanosleep(&pause, nullptr);\n"
                                    "  for (int64_t i = 0; i < a.n; ++i) a.y[i] = 2 * a.x[i] + 1;\n}\n");
  const std::string kernel = elementwise_kernel("a.y[i] = 2 * a.x[i] + 1");
  EXPECT_FALSE(verify(op, kernel, {"--quick", "--hw", "H100"}).performance.baseline_is_remembered);
  const std::vector<double> first = evidence().timings[0].baseline_us;

  const Verification second = verify(op, kernel, {"--quick", "--hw", "H100"});
  EXPECT_EQ(evidence().timings[0].baseline_us, first);
  EXPECT_THAT(describe(second), HasSubstr("Against the starting kernel, as an earlier verdict timed it"));

  EXPECT_FALSE(verify(op, kernel, {"--hw", "H100"}).performance.baseline_is_remembered);
  EXPECT_NE(evidence().timings[0].baseline_us, first);
}

}  // namespace
}  // namespace opsmith::test
