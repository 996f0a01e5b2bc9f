#include "evidence/verification.h"
#include "remote/port_fixture.h"
#include "util/data/json.h"

namespace opsmith::test {
namespace {

class Arm64 : public PortTest {
 protected:
  std::string reason_of(const std::string& gate, const std::string& body, const std::string& before = "") const {
    write_kernel(body, before);
    Strings flags{"--target", "arm64"};
    if (gate != "sanitizer") flags.emplace_back("--quick");
    const CliResult result = verify(flags);
    EXPECT_EQ(result.exit, 1) << result;
    return result.json()["gates"][gate].value("reason", "");
  }
};

TEST_F(Arm64, TheExampleIsPortedFromAvx2AndNoTimeIsReported) {
#ifndef __x86_64__
  GTEST_SKIP() << "the example's source needs AVX2";
#endif
  const fs::path example = source_path("examples/gemv");
  const CliResult result = opsmith({"verify", example, "--target", "arm64", "--kernel", example / "kernel-arm64",
                                    "--json", "--evidence", "evidence.json", "--require-speed"});
  ASSERT_EQ(result.exit, 0) << result;
  const Verification verification = result.json();
  for (const char* gate : {"precision", "determinism", "sanitizer", "source", "source_cases", "forbidden_names"})
    EXPECT_EQ(verification.gates.at(gate).verdict, Verdict::Kind::pass) << gate;
  EXPECT_EQ(verification.gates.at("performance").reason, "EMULATED");
  EXPECT_EQ(verification.source->target, "cpu");
  EXPECT_FALSE(verification.performance.us || verification.performance.ratio);
  EXPECT_TRUE(verification.performance.cases.empty() && verification.mfu_ceiling.per_case.empty());
  EXPECT_TRUE(read_evidence(path("evidence.json")).timings.empty());
  EXPECT_THAT(describe(verification), HasSubstr("Not timed"));
}

TEST_F(Arm64, GuardsHoldUnderTheEmulator) {
  EXPECT_EQ(reason_of("execution", right_body + "a.y[a.n] = 0;"), "OUT_OF_BOUNDS");
  EXPECT_EQ(reason_of("execution", right_body + "*const_cast<float*>(a.x) = 0;"), "INPUT_MODIFIED");
  EXPECT_EQ(reason_of("execution", "syscall(SYS_clone, 17, 0, 0, 0, 0);" + right_body,
                      "#include <sys/syscall.h>\n#include <unistd.h>"),
            "FORBIDDEN_SYSCALL");
  EXPECT_EQ(reason_of("sanitizer", "volatile int big = 2147483647; big = big + int(a.n);" + right_body),
            "SANITIZER_REPORT");
}

TEST_F(Arm64, APortEndsAndTheOptimizerIsNeverPaid) {
  write_kernel("#pragma omp parallel for\n" + right_body);
  write("agent.sh", "#!/bin/sh\ncat > kernel/kernel.cpp <<'END'\n" + read_file(path("kernel/kernel.cpp")) + "END\n");
  const CliResult result = opsmith({"run", "op", "--mode", "port,optimize", "--target", "arm64", "--backend", "command",
                                    "-B", "run=./agent.sh", "--workspace", "ws", "--json"});
  ASSERT_EQ(result.exit, 0) << result;
  EXPECT_EQ(result.json()["phases"][1]["stop"], "untimed");
  EXPECT_FALSE(fs::exists(path("ws/phases/2-optimize/attempts/001")));
  EXPECT_TRUE(fs::exists(path("ws/phases/2-optimize/kernel/kernel.cpp")));
}

TEST_F(Arm64, AnEmulatedSourceIsAWitnessButNoBaseline) {
  write_operator("source: {path: source, target: arm64}");
  write("op/source/old.cpp", kernel_with(right_body));
  const CliResult result = verify({"--quick", "--require-speed"});
  ASSERT_EQ(result.exit, 0) << result;
  const Verification verification = result.json();
  EXPECT_EQ(verification.gates.at("source").verdict, Verdict::Kind::pass);
  EXPECT_EQ(verification.source->timing, SourceOrigin::Timing::not_timed);
  EXPECT_TRUE(verification.performance.us);
  EXPECT_FALSE(verification.performance.ratio || verification.performance.cases.at(0).baseline_us);
}

}  // namespace
}  // namespace opsmith::test
