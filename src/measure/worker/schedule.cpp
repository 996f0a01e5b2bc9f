#include "measure/worker/schedule.h"

#include <algorithm>

#include "measure/worker/samples.h"

namespace opsmith {

std::vector<Pass> checking_passes(const TrialPlan& plan, Depth depth) {
  if (depth == Depth::quick) return {{plan.checked}};
  Pass repeats{plan.checked, true};
  std::erase_if(repeats.trials, [&](size_t index) { return !plan.trials[index].is_light(); });
  return {{plan.checked}, repeats};
}

Pass sanitizer_pass(const TrialPlan& plan) {
  constexpr double affordable_flops = 0x1p25;
  const auto is_affordable = [&](size_t index) { return plan.trials[index].tensors.flops <= affordable_flops; };
  Pass pass;
  for (const size_t index : plan.checked) {
    const TrialId& id = plan.trials[index].id;
    if (id.profile == normal_profile.name && (id.kind == CaseKind::edge || is_affordable(index)))
      pass.trials.push_back(index);
  }
  for (const std::vector<size_t>& pool : plan.pools) {
    const bool has_nothing_else = plan.checked.empty() || pass.trials.empty();
    if (has_nothing_else || is_affordable(pool.front())) pass.trials.push_back(pool.front());
  }
  return pass;
}

std::vector<Turn> turns_of_round(const TrialPlan& plan, size_t sides, size_t round) {
  std::vector<Turn> turns;
  for (size_t listed = 0; listed < plan.pools.size(); ++listed) {
    const std::vector<size_t>& pool = plan.pools[listed];
    for (size_t step = 0; step < pool.size(); ++step) {
      const size_t rotation = step + round;
      for (size_t place = 0; place < sides; ++place)
        turns.push_back({(place + rotation) % sides, listed, pool[rotation % pool.size()], step == 0});
    }
  }
  return turns;
}

size_t arena_in_round(size_t side, size_t arenas, size_t round) { return (side + round) % arenas; }

RoundPolicy RoundPolicy::of(Depth depth, bool is_emulated, bool has_rival) {
  if (depth == Depth::quick) return {.planned = 1};
  // With no time to take, a second round is only there to show whether the results vary.
  if (is_emulated) return {.planned = 2};
  // Telling two similar kernels apart takes more samples than stating one's time.
  return {.planned = has_rival ? 6U : 3U,
          .least_samples = Samples::enough,
          .extra_if_unsteady = 3,
          .extra_if_disturbed = 12,
          .extra_seconds = 3};
}

bool RoundPolicy::wants_another(const Progress& so_far) const {
  // A wrong kernel's speed is of no use, but a second process still shows whether its results vary.
  if (so_far.is_far_off) return so_far.rounds < std::min<size_t>(planned, 2);
  if (so_far.rounds < planned || so_far.fewest_samples < least_samples) return true;
  if (so_far.seconds >= extra_seconds) return false;
  const size_t extra = so_far.rounds - planned;
  return (!so_far.is_steady && extra < extra_if_unsteady) || (so_far.is_disturbed && extra < extra_if_disturbed);
}

}  // namespace opsmith
