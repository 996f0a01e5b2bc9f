#include "measure/worker/contest.h"

#include <deque>
#include <set>

#include "measure/truth_fixture.h"

namespace opsmith::test {
namespace {

using ::testing::DoubleNear;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::SizeIs;

/// A side whose calls only move a clock.
struct FakeSide : Side {
  FakeSide(const TrialPlan& plan, double& clock, double us)
      : plan(plan), clock(clock), us_a_call([us] { return us; }) {}

  bool is_running() const override { return runs_left > 0; }
  bool is_far_off() const override { return far_off; }
  void start_spare(size_t arena) override { spares.push_back(arena); }
  void get_ready_for_timing() override {}
  void next_process(size_t arena) override {
    arenas.push_back(arena);
    seen.clear();
  }
  void end_processes() override {}
  WitnessEvidence witness() const override { return {}; }
  double seconds_spent() const override { return 0; }

  std::optional<TrialTime> run(size_t trial, bool /*against_front*/) override {
    if (runs_left > 0) --runs_left;
    if (runs_left == 0) return std::nullopt;
    EXPECT_TRUE(seen.insert(trial).second) << "a process could answer from memory";
    const bool is_cold = plan.trials[trial].is_timed &&
                         std::ranges::count_if(seen, [&](size_t index) { return plan.trials[index].is_timed; }) == 1;
    const double seconds = us_a_call() * 1e-6 * static_cast<double>(plan.trials[trial].calls) * (is_cold ? 50 : 1);
    clock += seconds;
    const double lost = lost_seconds();
    return TrialTime{seconds + lost, lost};
  }

  const TrialPlan& plan;
  double& clock;
  std::function<double()> us_a_call;
  std::function<double()> lost_seconds = [] { return 0.0; };
  int runs_left = 1000;
  bool far_off = false;
  std::vector<size_t> spares;
  std::vector<size_t> arenas;
  std::set<size_t> seen;
};

class Contesting : public ::testing::Test {
 protected:
  FakeSide& add_side(double us) { return sides.emplace_back(plan, clock, us); }

  /// The samples of the one listed case, by side.
  std::vector<std::vector<double>> hold(Depth depth = Depth::full) {
    std::vector<Side*> all;
    all.reserve(sides.size());
    for (FakeSide& side : sides) all.push_back(&side);
    Contest contest(plan, checking_passes(plan, depth), RoundPolicy::of(depth, false, sides.size() == 3), all,
                    all.size());
    contest.start_processes();
    contest.check([] {}, [] {});
    clock = 0;
    results = contest.time([&] { return clock; });
    std::vector<std::vector<double>> samples;
    for (size_t side = 0; !results.empty() && side < sides.size(); ++side)
      samples.push_back(results[0][side].believed());
    return samples;
  }

  const Operator op = matrix_operator("a.y[i] = 2 * a.x[i]");
  TrialPlan plan = plan_trials(op, {.seed = "a"}, Dtype::fp32);
  double clock = 0;
  Contest::Results results;
  std::deque<FakeSide> sides;
};

TEST_F(Contesting, EachSideTakesEachTrialOfARoundOnceAndEachGoesFirstInTurn) {
  for (size_t round = 0; round < 3; ++round) {
    const std::vector<Turn> turns = turns_of_round(plan, 3, round);
    std::set<std::pair<size_t, size_t>> taken;
    std::set<size_t> leaders;
    for (size_t i = 0; i < turns.size(); ++i) {
      taken.emplace(turns[i].side, turns[i].trial);
      if (i % 3 == 0) leaders.insert(turns[i].side);
      EXPECT_EQ(turns[i].trial, turns[i - i % 3].trial) << "samples pair up";
      EXPECT_EQ(turns[i].is_warm_up, i < 3);
    }
    EXPECT_EQ(taken.size(), 3 * plan.pools[0].size());
    EXPECT_EQ(taken.size(), turns.size());
    EXPECT_THAT(leaders, SizeIs(3));
  }
}

TEST_F(Contesting, SamplesAreOfOneWarmCall) {
  add_side(2);
  add_side(3);
  EXPECT_THAT(hold(), ElementsAre(::testing::AllOf(SizeIs(12), Each(DoubleNear(2, 1e-9))),
                                  ::testing::AllOf(SizeIs(12), Each(DoubleNear(3, 1e-9)))));
}

TEST_F(Contesting, SidesSwapArenasAndUseJustTheProcessesThatWereStartedAhead) {
  for (int i = 0; i < 3; ++i) add_side(2);
  EXPECT_THAT(hold(), Each(SizeIs(24)));
  EXPECT_THAT(sides[0].arenas, ElementsAre(0, 0, 1, 2, 0, 1, 2));
  EXPECT_THAT(sides[2].arenas, ElementsAre(2, 0, 1, 2, 0, 1));
  for (const FakeSide& side : sides) EXPECT_EQ(side.spares, side.arenas);
}

TEST_F(Contesting, ASlowSideThatIsFarBehindLeavesEarly) {
  add_side(2);
  add_side(100);
  EXPECT_THAT(hold(), ElementsAre(SizeIs(12), SizeIs(3)));
  EXPECT_THAT(sides[1].arenas, SizeIs(1));
}

TEST_F(Contesting, UnsteadySamplesGetMoreRoundsWhileThereIsTime) {
  double slow_us = 4;
  add_side(0).us_a_call = [&, calls = 0]() mutable { return ++calls % 2 == 0 ? slow_us / 2 : slow_us; };
  EXPECT_THAT(hold(), ElementsAre(SizeIs(24)));
  slow_us = 0.038e6 / static_cast<double>(plan.trials[0].calls);  // a round then takes over a second
  EXPECT_THAT(hold(), ElementsAre(SizeIs(12)));
  EXPECT_THAT(hold(Depth::quick), ElementsAre(SizeIs(4)));
}

TEST_F(Contesting, AVerySlowBaselineIsCalledOnce) {
  add_side(2);
  add_side(1e6);
  EXPECT_THAT(hold(), ElementsAre(SizeIs(12), SizeIs(1)));
  EXPECT_THAT(sides[1].seen, SizeIs(1));
}

TEST_F(Contesting, ACostlyCaseGetsItsSamplesFromMoreProcesses) {
  plan.pools[0].resize(2);
  add_side(2);
  EXPECT_THAT(hold(), ElementsAre(SizeIs(8)));
}

TEST_F(Contesting, SamplesThatOtherWorkHeldUpAreTakenAgain) {
  add_side(2).lost_seconds = [calls = 0]() mutable { return ++calls % 3 == 0 ? 0 : 0.004; };
  EXPECT_THAT(hold(), ElementsAre(::testing::AllOf(SizeIs(::testing::Ge(8)), Each(DoubleNear(2, 1e-9)))));
  EXPECT_EQ(results[0][0].lost_share(), 0);
}

TEST_F(Contesting, WhereEverySampleIsHeldUpItSaysSo) {
  add_side(2).lost_seconds = [] { return 0.004; };
  EXPECT_THAT(hold(), ElementsAre(SizeIs(60)));
  EXPECT_GT(results[0][0].lost_share(), 0.4);
}

TEST_F(Contesting, WhereEverySampleIsHeldUpThoseHeldUpLeastCount) {
  add_side(2).lost_seconds = [calls = 0]() mutable { return ++calls % 3 == 0 ? 0.0002 : 0.02; };
  EXPECT_THAT(hold(), ElementsAre(::testing::AllOf(SizeIs(::testing::Ge(8)), Each(::testing::Lt(4)))));
}

TEST_F(Contesting, AWrongKernelGetsOnlyTheRoundsThatShowWhetherItVaries) {
  add_side(2).far_off = true;
  EXPECT_THAT(hold(), ElementsAre(SizeIs(8)));
}

TEST_F(Contesting, AFaultOfTheFirstSideEndsItAndAnothersDoesNot) {
  add_side(2);
  add_side(2).runs_left = 4;
  EXPECT_THAT(hold(), ElementsAre(SizeIs(12), SizeIs(2)));
  sides[0].runs_left = static_cast<int>(2 * plan.checked.size()) + 3;
  EXPECT_THAT(hold(), ::testing::IsEmpty());
}

}  // namespace
}  // namespace opsmith::test
