#include <fmt/core.h>

#include <set>

#include "engine/run_fixture.h"

namespace opsmith::test {
namespace {

class OptimizeTest : public RunTest {
 protected:
  void SetUp() override {
    RunTest::SetUp();
    write("op/kernel/kernel.cpp", scale_kernel(40000));
  }
};

TEST_F(OptimizeTest, ARoundKeepsItsWinnerAndNeverAWrongOrSlowerKernel) {
  agent({{"optimize-1", writes(wrong_kernel())},
         {"optimize-2", writes(scale_kernel(4000))},
         {"optimize-3", writes(scale_kernel(4000))},
         {"optimize-4", writes(scale_kernel(30000)) + hands_off("plateau")}});
  const CliResult result = run("optimize", {"--json"});
  ASSERT_EQ(result.exit, 0) << result;
  EXPECT_EQ(text("ws/phases/1-optimize/kernel/kernel.cpp"), scale_kernel(4000));
  EXPECT_EQ(result.json()["phases"][0]["stop"], "plateau");

  const std::map<int, Attempt> attempts = workspace().history.phases.at(0).attempts;
  ASSERT_EQ(attempts.size(), 7U) << result;
  EXPECT_FALSE(attempts.at(1).score->final) << "the quick verdict drops it";
  EXPECT_TRUE(attempts.at(2).score->rechecked);
  EXPECT_EQ(attempts.at(3).score->same_as, 2);
  EXPECT_EQ(attempts.at(4).parent, 2);
  EXPECT_TRUE(attempts.at(4).correct() && !attempts.at(4).promoted);
  std::set<std::string> directions;
  for (const int id : {1, 2, 3}) {
    directions.insert(attempts.at(id).assignment.approach);
    EXPECT_THAT(text(fmt::format("ws/phases/1-optimize/attempts/00{}/brief.md", id)),
                HasSubstr(attempts.at(id).assignment.approach));
  }
  EXPECT_EQ(directions.size(), 3U);
}

TEST_F(OptimizeTest, AWinnerCanBeAbandonedBeforeItsSecondMeasurement) {
  agent({{"*", writes(scale_kernel())}});
  ASSERT_EQ(run("optimize", {"--max-spawns", "1"}).exit, 0);
  // The journal as it is when that measurement has ended in a fault.
  const std::string journal = text("ws/state_transitions.jsonl");
  const size_t second_verdict = journal.find(R"("rechecked":true)");
  ASSERT_NE(second_verdict, std::string::npos);
  write("ws/state_transitions.jsonl", journal.substr(0, journal.rfind('\n', second_verdict) + 1));

  const CliResult result = opsmith({"resume", "ws", "--abandon", "001"});
  ASSERT_EQ(result.exit, 0) << result;
  EXPECT_THAT(result.out, HasSubstr("FAIL ABANDONED"));
  EXPECT_EQ(text("ws/phases/1-optimize/kernel/kernel.cpp"), scale_kernel(40000));
}

TEST_F(OptimizeTest, AnUnsureGainIsMeasuredAgainUntilItsRetakesAreSpent) {
  agent({{"*", writes(scale_kernel())}});
  ASSERT_EQ(run("optimize", {"--max-spawns", "1"}).exit, 0);
  // The journal up to the candidate's first verdict, as a noisy machine would have left it.
  const std::string journal = text("ws/state_transitions.jsonl");
  const auto resume_after = [&](int retakes) {
    std::string noisy;
    for (const std::string& line : split(trim(journal), '\n')) {
      Json event = parse_json(line, "journal");
      const bool is_its_verdict = event["event"] == "measured" && event["attempt"] == 1;
      if (is_its_verdict) event["score"].update({{"wins", false}, {"unsure", true}, {"retakes", retakes}});
      noisy += dump_json(event) + "\n";
      if (is_its_verdict) break;
    }
    write("ws/state_transitions.jsonl", noisy);
    EXPECT_EQ(opsmith({"resume", "ws"}).exit, 0);
    return workspace().history.phases.at(0).attempts.at(1);
  };
  const Attempt rescued = resume_after(1);
  EXPECT_TRUE(rescued.promoted && rescued.score->rechecked);
  EXPECT_EQ(rescued.score->retakes, 2);
  EXPECT_FALSE(resume_after(2).promoted);
}

TEST_F(OptimizeTest, EveryPhaseIsComparedWithTheOriginalBaseline) {
  fs::remove_all(path("op/kernel"));
  agent({{"port-*", writes(scale_kernel(400000))}, {"*", writes(scale_kernel(40000))}});
  const CliResult result = run("port,optimize", {"--max-spawns", "2"});
  ASSERT_EQ(result.exit, 0) << result;
  const Score best = workspace().history.phases.at(1).best_score();
  EXPECT_GT(best.gain, 1);
  EXPECT_LT(best.speedup, 1) << "it beats the port, and not the reference";
  EXPECT_EQ(best.against, "reference");
  EXPECT_THAT(result.out, ::testing::ContainsRegex("2-optimize +1 [^\n]* reference"));
  ASSERT_EQ(opsmith({"export", "ws", "--out", "package"}).exit, 0);
  EXPECT_THAT(text("package/README.md"), HasSubstr(fmt::format("| {:.2f}x | reference |", *best.speedup)));
}

TEST_F(OptimizeTest, AGivenKernelStaysTheBaselineOfLaterPhases) {
  agent({{"*", writes(scale_kernel(4000))}});
  const std::string mine = write("mine/kernel.cpp", scale_kernel(400000));
  const CliResult result = run("optimize,optimize", {"--kernel", mine, "--max-spawns", "1"});
  const Score start = *workspace().history.phases.at(1).attempts.at(0).score;
  EXPECT_EQ(start.against, "given kernel") << result;
  EXPECT_GT(start.speedup, 20);
}

TEST_F(OptimizeTest, WithNoBaselineTheFirstAcceptedKernelStandsInAndOldScoresSayWhatTheyMeant) {
  fs::remove_all(path("op/kernel"));
  write("op/op.yaml", text("op/op.yaml") + "performance: {baseline: none}\n");
  const CliResult result = run("port,optimize", {"--max-spawns", "2"});
  EXPECT_FALSE(workspace().history.phases.at(0).best_score().against) << result;
  EXPECT_EQ(workspace().history.phases.at(1).best_score().against, "first accepted kernel");

  // Release 0.1 named no baseline in the journal.
  write("ws/state_transitions.jsonl",
        replace_all(text("ws/state_transitions.jsonl"), R"(,"against":"first accepted kernel")", ""));
  EXPECT_THAT(opsmith({"status", "ws"}).out, HasSubstr("start of 2-optimize"));
}

TEST_F(OptimizeTest, CandidatesAreWrittenAtOnceAndTheBudgetNarrowsTheBeam) {
  // Each agent waits for the other, so they end only if both are running.
  agent({{"*", fmt::format("touch '{0}'$OPSMITH_ATTEMPT\nuntil [ -e '{0}1' -a -e '{0}2' ]; do sleep 0.05; done",
                           path("here").string())}});
  const CliResult result = run("optimize", {"--max-spawns", "2", "--sandbox", "none", "-B", "timeout=60", "--json"});
  ASSERT_EQ(result.exit, 0) << result;
  EXPECT_EQ(result.json()["phases"][0]["stop"], "budget");
  EXPECT_EQ(roles().size(), 2U);
  EXPECT_EQ(workspace().history.phases.at(0).attempts.at(1).submission->outcome, "finished");
  EXPECT_EQ(text("ws/phases/1-optimize/kernel/kernel.cpp"), scale_kernel(40000));
}

TEST_F(OptimizeTest, MarkedChoicesAreTunedWithoutASpawn) {
  const std::string marked =
      "constexpr int delay = 40000;  // tune: 40000 4000\n" + replace_all(scale_kernel(7), "i < 7", "i < delay");
  agent({{"*", writes(marked)}});
  const CliResult result = run("optimize", {"--max-spawns", "1", "--json"});
  ASSERT_EQ(result.exit, 0) << result;
  EXPECT_THAT(roles(), ::testing::ElementsAre("optimizer", "tuner"));
  EXPECT_THAT(text("ws/phases/1-optimize/kernel/kernel.cpp"), HasSubstr("delay = 4000;"));
  EXPECT_EQ(result.json()["spent"]["spawns"], 1);
}

TEST_F(OptimizeTest, APersonGetsOneTurnAtATimeAndAnEndedRecordingEndsTheSearch) {
  EXPECT_EQ(run("optimize", {"--backend", "manual"}).exit, 10);
  EXPECT_EQ(roles().size(), 1U);

  write("recording/recording.yaml", "format: 1\nop: scale\n");
  write("recording/1-optimize/001/kernel/kernel.cpp", broken_kernel());
  const CliResult result = opsmith({"resume", "ws", "--backend", "replay", "-B", "from=recording", "--json"});
  ASSERT_EQ(result.exit, 0) << result;
  EXPECT_EQ(result.json()["phases"][0]["stop"], "exhausted");
  EXPECT_EQ(result.json()["spent"]["spawns"], 1);
  EXPECT_FALSE(fs::exists(path("ws/phases/1-optimize/attempts/002")));
}

TEST_F(OptimizeTest, AWrongStartingKernelCostsNoAgent) {
  const CliResult result = run("optimize", {"--kernel", write("mine.cpp", wrong_kernel())});
  EXPECT_EQ(result.exit, 1) << result;
  EXPECT_THAT(result.out, HasSubstr("the starting kernel is wrong"));
  EXPECT_THAT(roles(), ::testing::IsEmpty());
}

}  // namespace
}  // namespace opsmith::test
