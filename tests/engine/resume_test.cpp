#include <fmt/core.h>

#include <csignal>

#include "engine/run_fixture.h"
#include "util/base/clock.h"
#include "util/base/interrupt.h"

namespace opsmith::test {
namespace {

class ResumeTest : public RunTest {
 protected:
  /// For an agent outside the sandbox.
  std::string counts_itself() const { return fmt::format("echo $OPSMITH_ATTEMPT >> '{}'\n", path("spawns").string()); }

  void await(const std::string& file) const {
    const Stopwatch clock;
    while (!fs::exists(path(file))) {
      ASSERT_LT(clock.seconds(), 300) << file;
      interruptible_sleep(0.01);
    }
  }

  /// Leaves the journal as a kill would, in the middle of the line after the first event of this kind.
  void cut_journal_after(const std::string& event) const {
    const std::string journal = text("ws/state_transitions.jsonl");
    const size_t found = journal.find("\"event\":\"" + event + "\"");
    ASSERT_NE(found, std::string::npos) << event;
    write("ws/state_transitions.jsonl", journal.substr(0, journal.find('\n', found) + 20));
  }
};

TEST_F(ResumeTest, ACutAtEachStageReachesTheSameDeliveryWithOneSpawn) {
  agent({{"*", counts_itself() + writes(scale_kernel())}});
  ASSERT_EQ(run("port", {"--sandbox", "none", "--archive", "repo"}).exit, 0);
  for (const char* event : {"archived", "delivered", "promoted", "measured", "agent_finished", "attempt_started"}) {
    SCOPED_TRACE(event);
    cut_journal_after(event);
    EXPECT_EQ(opsmith({"status", "ws", "--json"}).json()["status"], "INTERRUPTED");
    const CliResult result = opsmith({"resume", "ws", "--json"});
    ASSERT_EQ(result.exit, 0) << result;
    EXPECT_EQ(result.json()["spent"]["spawns"], 1);
    EXPECT_EQ(text("spawns"), "1\n");
    EXPECT_EQ(text("repo/scale/cpu/forward/kernel/kernel.cpp"), scale_kernel());
  }
}

TEST_F(ResumeTest, ASecondEngineChangesNothingAndAKilledOneLeavesNoLock) {
  agent({{"port-1", counts_itself() + writes(broken_kernel())},
         {"port-2", fmt::format("touch '{}'; exec sleep 300", path("working").string())}});
  Process engine(opsmith_command(run_arguments("port", {"--sandbox", "none"})));
  await("working");
  const std::string before = text("ws/state_transitions.jsonl") + text("ws/workspace.json");
  EXPECT_EQ(opsmith({"status", "ws", "--json"}).json()["status"], "RUNNING");
  for (const Strings& command :
       {Strings{"resume", "ws", "--max-spawns", "9"}, {"finalize", "ws"}, run_arguments("port")}) {
    const CliResult second = opsmith(command);
    EXPECT_EQ(second.exit, 3) << second;
    EXPECT_THAT(second.err, HasSubstr("in use"));
  }
  EXPECT_EQ(text("ws/state_transitions.jsonl") + text("ws/workspace.json"), before);

  engine.kill();
  agent({{"*", counts_itself() + writes(scale_kernel())}});
  fs::rename(path("ws"), path("moved here"));
  fs::remove_all(path("op"));
  const CliResult result = opsmith({"resume", "moved here"});
  ASSERT_EQ(result.exit, 0) << result;
  EXPECT_EQ(text("spawns"), "1\n2\n");
  EXPECT_EQ(text("moved here/phases/1-port/kernel/kernel.cpp"), scale_kernel());
}

TEST_F(ResumeTest, CtrlCSaysHowToGoOnAndChargesNoAttempt) {
  agent({{"*", fmt::format("touch '{}'; exec sleep 300", path("working").string())}});
  Command command = opsmith_command(run_arguments("port", {"--sandbox", "none"}));
  Process engine(command);
  await("working");
  engine.signal(SIGINT);
  EXPECT_EQ(engine.wait(60).value().code, 3);
  const CliResult status = opsmith({"status", "ws"});
  EXPECT_THAT(status.out, HasSubstr("opsmith resume ws"));
  EXPECT_THAT(status.out, HasSubstr("0 spawns"));
}

TEST_F(ResumeTest, AnUnavailableModelIsExitThreeAndChargesNoAttempt) {
  agent({{"*", R"(echo '{"type": "unavailable", "text": "quota"}'; exit 1)"}});
  const CliResult result = run("port", {"-B", "retries=0", "--max-spawns", "1"});
  EXPECT_EQ(result.exit, 3) << result;
  EXPECT_THAT(result.err, HasSubstr("opsmith resume"));
  agent({{"port-1", writes(scale_kernel())}});
  EXPECT_EQ(opsmith({"resume", "ws"}).exit, 0);
}

TEST_F(ResumeTest, BudgetsLastTheWorkspacesLifeUntilTheyAreRaised) {
  const std::string bill = R"(echo '{"type": "result", "dollars": 2, "output_tokens": 10}')";
  agent({{"port-1", writes(broken_kernel()) + bill}, {"*", bill}});
  for (int restart = 0; restart < 2; ++restart) {
    const CliResult result = run("port", {"--max-spawns", "1", "--json"});
    EXPECT_EQ(result.exit, 1) << result;
    EXPECT_EQ(result.json()["spent"]["spawns"], 1);
    EXPECT_EQ(result.json()["phases"][0]["stop"], "budget");
  }
  EXPECT_EQ(opsmith({"resume", "ws", "--max-spawns", "9", "--max-hours", "1e-9", "--json"}).json()["spent"]["spawns"],
            1);
  const CliResult raised = opsmith({"resume", "ws", "--max-dollars", "3", "--max-hours", "1"});
  EXPECT_EQ(raised.exit, 1) << raised;
  EXPECT_THAT(opsmith({"status", "ws"}).out, HasSubstr("2 of 9 spawns, $4.00 of $3.00"));
}

TEST_F(ResumeTest, ADecisionIsAppliedOnce) {
  agent({{"*", hands_off("needs_decision", "fp32 or fp64?")}});
  const CliResult asked = run("port");
  ASSERT_EQ(asked.exit, 10) << asked;
  EXPECT_THAT(asked.out, HasSubstr("fp32 or fp64?"));
  EXPECT_EQ(opsmith({"resume", "ws"}).exit, 10);
  EXPECT_THAT(opsmith({"decide", "ws", "contnue"}).err, HasSubstr("did you mean 'continue'"));
  EXPECT_EQ(roles().size(), 1U);

  EXPECT_EQ(opsmith({"decide", "ws", "continue", "--note", "take fp32"}).exit, 10);
  EXPECT_EQ(opsmith({"resume", "ws"}).exit, 10);
  EXPECT_EQ(roles().size(), 2U);
  EXPECT_THAT(text("ws/phases/1-port/attempts/002/brief.md"), HasSubstr("take fp32"));

  EXPECT_EQ(opsmith({"decide", "ws", "stop", "--no-resume"}).exit, 0);
  EXPECT_EQ(opsmith({"decide", "ws", "continue"}).exit, 2);
  EXPECT_EQ(opsmith({"resume", "ws"}).exit, 1);
}

TEST_F(ResumeTest, AWorkspaceKeepsTheOperatorThatItBeganWith) {
  const CliResult waiting = run("port", {"--backend", "manual"});
  ASSERT_EQ(waiting.exit, 10) << waiting;
  write("op/reference.cpp", replace_all(text("op/reference.cpp"), "] * a", "] + a"));
  const CliResult other = run("port", {"--backend", "manual"});
  EXPECT_EQ(other.exit, 2) << other;
  EXPECT_THAT(other.err, HasSubstr("another version"));

  write("ws/phases/1-port/attempts/001/scratch/kernel/kernel.cpp", scale_kernel());
  const CliResult result = opsmith({"resume", "ws"});
  EXPECT_EQ(result.exit, 0) << result;
}

TEST_F(ResumeTest, ANewerWorkspaceIsRefused) {
  write("ws/workspace.json", R"({"format": 2})");
  const CliResult result = opsmith({"status", "ws"});
  EXPECT_EQ(result.exit, 2) << result;
  EXPECT_THAT(result.err, HasSubstr("format"));
}

}  // namespace
}  // namespace opsmith::test
