#include "measure/worker/schedule.h"

#include <algorithm>

#include "evidence/statistics.h"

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

size_t arena_in_round(size_t side, size_t sides, size_t round) { return (side + round) % sides; }

RoundPolicy RoundPolicy::of(Depth depth, bool is_emulated, bool has_rival) {
  if (depth == Depth::quick) return {.planned = 1};
  // With no time to take, a second round is only there to show whether the results vary.
  if (is_emulated) return {.planned = 2};
  // Telling two similar kernels apart takes more samples than stating one's time.
  return {.planned = has_rival ? 6U : 3U, .extra = 3, .extra_seconds = 2};
}

bool RoundPolicy::wants_another(const Progress& so_far) const {
  // A wrong kernel's speed is of no use, but a second process still shows whether its results vary.
  if (so_far.is_far_off) return so_far.rounds < std::min<size_t>(planned, 2);
  if (so_far.rounds < planned) return true;
  return !so_far.is_steady && so_far.rounds < planned + extra && so_far.seconds < extra_seconds;
}

bool is_far_behind(const std::vector<double>& samples, const std::vector<double>& of_first, size_t calls) {
  constexpr size_t fewest_samples = 3;
  constexpr double slow_batch_us = 3000;
  constexpr double hopeless_ratio = 3;
  if (samples.size() < fewest_samples || of_first.empty()) return false;
  const double fastest = std::ranges::min(samples);
  return fastest * static_cast<double>(calls) > slow_batch_us &&
         fastest > hopeless_ratio * median_interval(of_first).median;
}

bool are_steady(const std::vector<double>& samples) {
  constexpr double widest_interval = 1.25;
  const MedianInterval time = median_interval(samples);
  return time.high <= widest_interval * time.low;
}

}  // namespace opsmith
