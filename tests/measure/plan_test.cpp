#include <set>

#include "measure/truth_fixture.h"
#include "measure/worker/schedule.h"

namespace opsmith::test {
namespace {

class Planning : public ::testing::Test {
 protected:
  TrialPlan plan(const PlanOrder& order) const { return plan_trials(op, order, Dtype::fp32); }

  static std::set<std::string> cases_in(const TrialPlan& plan, CaseKind kind) {
    std::set<std::string> cases;
    for (const Trial& trial : plan.trials) {
      if (trial.id.kind == kind) cases.insert(describe_sizes(trial.id.dims));
    }
    return cases;
  }

  const Operator op = matrix_operator("a.y[i] = 2 * a.x[i]", "backward: {wrt: [x]}\n");
};

TEST_F(Planning, ManyLargeCasesGetFewTrialsEachAndShareOutTheHostileProfiles) {
  Operator many = op;
  many.cases.clear();
  for (int fewer = 0; fewer < 200; ++fewer) many.cases.push_back({{"rows", 64}, {"cols", 8192 - fewer}});
  std::set<std::string> profiles;
  size_t listed = 0;
  for (const Trial& trial : plan_trials(many, {.seed = "a"}, Dtype::fp32).trials) {
    if (trial.id.kind != CaseKind::listed) continue;
    profiles.insert(trial.id.profile);
    ++listed;
  }
  EXPECT_EQ(listed, 3 * many.cases.size());
  EXPECT_EQ(profiles.size(), hostile_profiles().size() + 1);
}

TEST_F(Planning, AQuickPlanHoldsNothingBack) {
  const TrialPlan quick = plan({.depth = Depth::quick, .seed = "a"});
  EXPECT_TRUE(cases_in(quick, CaseKind::held_back).empty());
  EXPECT_TRUE(cases_in(quick, CaseKind::edge).contains("cols=1 rows=1"));
  EXPECT_EQ(cases_in(quick, CaseKind::edge), cases_in(plan({.seed = "b"}), CaseKind::edge));
}

TEST_F(Planning, HeldBackCasesFollowTheSeedAndARevealedOneAddsAnother) {
  const auto first = cases_in(plan({.seed = "a"}), CaseKind::held_back);
  const auto later = cases_in(plan({.seed = "a", .revealed_cases = 2}), CaseKind::held_back);
  EXPECT_NE(first, cases_in(plan({.seed = "b"}), CaseKind::held_back));
  EXPECT_TRUE(std::ranges::includes(later, first));
  EXPECT_EQ(later.size(), first.size() + 2);
}

TEST_F(Planning, EveryTrialIsCheckedOrTimedAndHasEnoughValues) {
  const TrialPlan full = plan({.seed = "a"});
  std::multiset<size_t> used(full.checked.begin(), full.checked.end());
  for (const std::vector<size_t>& pool : full.pools) used.insert(pool.begin(), pool.end());
  std::set<std::string> identities;
  for (size_t i = 0; i < full.trials.size(); ++i) {
    const Trial& trial = full.trials[i];
    EXPECT_EQ(used.count(i), 1U);
    EXPECT_GE(trial.tensors.named("y").count * trial.calls, enough_values_for_a_scale) << trial.id.describe();
    EXPECT_TRUE(identities.insert(trial.id.describe() + trial.salt).second) << "its inputs would be another's";
  }
}

TEST_F(Planning, AFinalVerdictTimesInputsThatNoEarlierVerdictCanHaveShown) {
  std::set<std::string> salts;
  size_t timed = 0;
  for (const PlanOrder& order : {PlanOrder{.depth = Depth::quick, .seed = "a"}, PlanOrder{.seed = "a"},
                                 PlanOrder{.seed = "b"}, PlanOrder{.seed = "a", .revealed_cases = 1}}) {
    const TrialPlan planned = plan(order);
    for (const size_t index : planned.pools[0]) salts.insert(planned.trials[index].salt);
    timed += planned.pools[0].size();
  }
  EXPECT_EQ(salts.size(), timed);
}

TEST_F(Planning, AHostTakesABatchInWindowsThatStayInItsCachesAndADeviceAtOnce) {
  const Trial on_host = plan({}).trials[0];
  EXPECT_LE(on_host.calls_at_once() * on_host.tensors.tensor_bytes(), 512U << 10U);
  EXPECT_GT(on_host.calls, on_host.calls_at_once());
  EXPECT_EQ(on_host.calls % on_host.calls_at_once(), 0U);
  const Trial on_device = plan({.keeps_caches_warm = false}).trials[0];
  EXPECT_EQ(on_device.calls_at_once(), on_device.calls);
}

TEST_F(Planning, AGradientMeetsNoTies) {
  const auto has_ties = [](const TrialPlan& planned) {
    return std::ranges::any_of(planned.trials, [](const Trial& trial) { return trial.profile.ties; });
  };
  EXPECT_TRUE(has_ties(plan({.seed = "a"})));
  EXPECT_FALSE(has_ties(plan({.direction = Direction::gradient, .seed = "a"})));
}

TEST_F(Planning, TheSecondPassTakesTheOtherGuardPageAndTheSanitizerEachSizeOnce) {
  const TrialPlan full = plan({.seed = "a"});
  const std::vector<Pass> passes = checking_passes(full, Depth::full);
  ASSERT_EQ(passes.size(), 2U);
  EXPECT_EQ(passes[0].trials, full.checked);
  EXPECT_NE(passes[0].against_front, passes[1].against_front);
  EXPECT_EQ(checking_passes(full, Depth::quick).size(), 1U);

  std::multiset<std::string> sanitized;
  for (const size_t index : sanitizer_pass(full).trials) sanitized.insert(describe_sizes(full.trials[index].id.dims));
  for (const Trial& trial : full.trials) EXPECT_EQ(sanitized.count(describe_sizes(trial.id.dims)), 1U);
}

}  // namespace
}  // namespace opsmith::test
