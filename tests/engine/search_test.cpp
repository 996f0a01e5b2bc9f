#include "engine/steps/search.h"

#include "support/testing.h"

namespace opsmith::test {
namespace {

using Parents = std::vector<std::optional<int>>;

/// Each pair is the kernel's time and the rival's.
Verification timed(Speedup::Call call, const std::vector<std::pair<double, double>>& cases = {{50, 100}}) {
  Verification verification{.status = Status::pass, .final = true};
  verification.performance.versus_rival = Speedup{.call = call};
  for (const auto& [us, rival] : cases)
    verification.performance.cases.push_back({.us = us, .us_low = 0.97 * us, .us_high = 1.03 * us, .rival_us = rival});
  return verification;
}

TEST(Beats, OnlyAGainBeyondTheNoiseWins) {
  const Score best{.status = Status::pass};
  EXPECT_TRUE(beats(timed(Speedup::Call::faster), best));
  EXPECT_FALSE(beats(timed(Speedup::Call::same, {{99, 100}}), best));
  EXPECT_FALSE(beats(timed(Speedup::Call::slower, {{200, 100}}), best));
}

TEST(Beats, AGainOnOneShapeThatCostsMoreOnAnotherIsNoGain) {
  const Score best{.status = Status::pass};
  EXPECT_FALSE(beats(timed(Speedup::Call::faster, {{10, 40}, {1500, 1000}}), best));
  EXPECT_TRUE(beats(timed(Speedup::Call::faster, {{10, 40}, {10200, 10000}}), best));
}

TEST(Beats, AWrongWorseOrQuickVerdictNeverWins) {
  for (const Status status : {Status::fail, Status::below_threshold}) {
    Verification candidate = timed(Speedup::Call::faster);
    candidate.status = status;
    EXPECT_FALSE(beats(candidate, {.status = Status::pass}));
  }
  Verification quick = timed(Speedup::Call::faster);
  quick.final = false;
  EXPECT_FALSE(beats(quick, {.status = Status::pass}));
}

TEST(Beats, AGainThatTheNoiseHidesIsUnsureAndATieOrALossIsNot) {
  const auto is_unsure = [](const Speedup& versus) {
    Verification candidate = timed(versus.call);
    candidate.performance.versus_rival = versus;
    return is_unsure_gain(candidate, {.status = Status::pass});
  };
  EXPECT_TRUE(is_unsure({2.6, 0.9, 4, Speedup::Call::same}));
  EXPECT_FALSE(is_unsure({2.6, 2, 4, Speedup::Call::faster}));
  EXPECT_FALSE(is_unsure({1.01, 0.5, 2, Speedup::Call::same}));
  EXPECT_FALSE(is_unsure({0.7, 0.4, 1.2, Speedup::Call::same}));
}

/// Builds a history from the events that the engine would write.
class BeamTest : public ::testing::Test {
 protected:
  struct Candidate {
    Score score;
    std::string handoff = "done";
    std::optional<int> parent;
  };

  static Candidate correct(double us, double gain = 0) {
    return {{.status = Status::pass, .us = us, .gain = gain, .wins = gain > 1}};
  }
  static Candidate failing(const std::string& gate) {
    return {{.gates = {{gate, Verdict::Kind::fail}}, .reasons = {gate}}};
  }

  void SetUp() override { apply({.event = Event::Kind::phase_started}); }

  void apply(Event event) {
    event.phase = 1;
    history.apply(event);
  }

  void play(const std::vector<Candidate>& candidates, std::optional<int> winner = {}, bool free = false) {
    apply({.event = Event::Kind::round_started, .free = free});
    for (const Candidate& candidate : candidates) {
      const int id = static_cast<int>(phase().attempts.size()) + 1;
      apply({.event = Event::Kind::attempt_started,
             .attempt = id,
             .parent = candidate.parent,
             .assignment = Assignment{}});
      apply({.event = Event::Kind::agent_finished,
             .attempt = id,
             .submission = Submission{.handoff = candidate.handoff, .source_sha256 = "x"}});
      apply({.event = Event::Kind::measured, .attempt = id, .score = candidate.score});
    }
    if (winner) apply({.event = Event::Kind::promoted, .attempt = winner});
    apply({.event = Event::Kind::transition});
  }

  const PhaseHistory& phase() const { return history.phases.at(0); }
  Value fact(const std::string& name) const { return fact_value(phase().facts(), name); }

  History history;
};

TEST_F(BeamTest, AnUnsureGainAboveTheContendersIsRetakenABoundedNumberOfTimes) {
  const auto unsure = [](double gain) { return Candidate{{.status = Status::pass, .gain = gain, .unsure = true}}; };
  play({unsure(1.1), correct(50, 1.5), unsure(2.6)});
  Score retaken = unsure(2.6).score;
  for (retaken.retakes = 1; retaken.retakes <= max_retakes; ++*retaken.retakes) {
    ASSERT_EQ(next_to_retake(phase()), &phase().attempts.at(3));
    apply({.event = Event::Kind::measured, .attempt = 3, .score = retaken});
  }
  EXPECT_EQ(next_to_retake(phase()), nullptr);

  apply({.event = Event::Kind::measured, .attempt = 2, .score = correct(100, 1).score});
  EXPECT_EQ(next_to_retake(phase()), &phase().attempts.at(1)) << "once the contender has lost its second measurement";
}

TEST_F(BeamTest, ParentsAreTheBestAndTheFastestRunnerUpButNoAncestor) {
  play({correct(20)}, 1);
  Candidate child = correct(10, 2);
  child.parent = 1;
  play({correct(90), child, correct(40), failing("build")}, 3);
  EXPECT_EQ(choose_parents(phase(), {.from = Parentage::best, .keep = 2}, 3), (Parents{3, 3, 4}));
  EXPECT_EQ(choose_parents(phase(), {.from = Parentage::best, .keep = 2}, 1), (Parents{3}));
  EXPECT_EQ(choose_parents(phase(), {.from = Parentage::each}, 1), (Parents{2, 3, 4}));
  play({failing("precision")});
  EXPECT_EQ(choose_parents(phase(), {.from = Parentage::last}, 1), (Parents{6}));
}

TEST_F(BeamTest, AWinnerThatLosesItsSecondMeasurementGivesWayToTheNext) {
  play({correct(100)}, 1);
  play({correct(80, 1.25), correct(50, 2), correct(100, 1)});
  EXPECT_EQ(next_contender(phase())->id, 3);
  apply({.event = Event::Kind::measured, .attempt = 3, .score = Score{.status = Status::pass, .rechecked = true}});
  EXPECT_EQ(next_contender(phase())->id, 2);
  apply({.event = Event::Kind::promoted, .attempt = 2});
  EXPECT_EQ(next_contender(phase()), nullptr);
}

TEST_F(BeamTest, OnlyTheLatestRoundsFactsRoute) {
  Candidate blocked = failing("precision");
  blocked.handoff = "blocked";
  play({blocked});
  EXPECT_EQ(fact("gate.precision").text(), "fail");
  EXPECT_EQ(fact("handoff.status").text(), "blocked");
  play({failing("build")});
  EXPECT_EQ(fact("gate.precision").text(), "none");
  EXPECT_EQ(fact("handoff.status").text(), "done");
}

TEST_F(BeamTest, TwoGatesThatFailInTurnAreARepeatingSet) {
  for (int turn = 0; turn < 9; ++turn) play({failing(turn % 2 == 0 ? "precision" : "determinism")});
  const Route route = *Workflow::load(source_path("workflows/port.yaml")).route("measure", phase().facts());
  EXPECT_EQ(route.stop, "repeating");
}

TEST_F(BeamTest, OneBlockedCandidateStopsNoSearchButOneQuestionDoes) {
  Candidate other = correct(10);
  other.handoff = "blocked";
  play({correct(10), other});
  EXPECT_EQ(fact("handoff.status").text(), "done");
  other.handoff = "needs_decision";
  play({correct(10), other});
  EXPECT_EQ(fact("handoff.status").text(), "needs_decision");
}

TEST_F(BeamTest, FreeTurnsAreNoSpawnsAndTheirGainEndsAPlateau) {
  play({correct(100)}, 1);
  play({correct(100)});
  play({failing("build")});
  play({correct(100)});
  EXPECT_EQ(fact("count.stale_rounds").integer(), 2);
  play({correct(50, 2)}, 5, true);
  EXPECT_EQ(fact("count.stale_rounds").integer(), 0);
  EXPECT_EQ(history.spend.spawns, 4);
}

}  // namespace
}  // namespace opsmith::test
