#include "measure/worker/contest.h"

#include <algorithm>

namespace opsmith {

void run_pass(Side& side, const Pass& pass, size_t arena, const std::function<void()>& between_trials) {
  side.next_process(arena);
  for (const size_t trial : pass.trials) {
    if (!side.is_running()) return;
    between_trials();
    side.run(trial, pass.against_front);
  }
}

Contest::Contest(const TrialPlan& plan, std::vector<Pass> passes, RoundPolicy rounds, std::vector<Side*> sides)
    : plan_(plan),
      passes_(std::move(passes)),
      rounds_(rounds),
      sides_(std::move(sides)),
      has_left_(plan.pools.size(), std::vector<bool>(sides_.size())) {}

void Contest::start_processes() const {
  // The last pass shares its process with the first round.
  for (size_t pass = 1; pass < passes_.size(); ++pass) sides_.front()->start_spare(0);
  for (size_t round = 0; round < rounds_.planned; ++round) {
    for (size_t side = 0; side < sides_.size(); ++side)
      sides_[side]->start_spare(arena_in_round(side, sides_.size(), round));
  }
}

void Contest::check(const std::function<void()>& between_trials, const std::function<void()>& after_first_pass) {
  for (const Pass& pass : passes_) {
    run_pass(*sides_.front(), pass, 0, between_trials);
    if (&pass == &passes_.front()) after_first_pass();
  }
}

void Contest::run_round(size_t round, Samples& samples) {
  for (size_t side = 0; side < sides_.size(); ++side) {
    const bool goes_on_from_checking = side == 0 && round == 0 && !passes_.empty();
    const bool has_left_all = std::ranges::all_of(has_left_, [&](const std::vector<bool>& left) { return left[side]; });
    if (!goes_on_from_checking && !has_left_all) sides_[side]->next_process(arena_in_round(side, sides_.size(), round));
  }
  for (const Turn& turn : turns_of_round(plan_, sides_.size(), round)) {
    if (!sides_.front()->is_running()) return;
    if (has_left_[turn.listed][turn.side]) continue;
    const std::optional<double> seconds = sides_[turn.side]->run(turn.trial, false);
    if (!seconds || turn.is_warm_up) continue;
    const size_t calls = plan_.trials[turn.trial].calls;
    std::vector<std::vector<double>>& by_side = samples[turn.listed];
    by_side[turn.side].push_back(*seconds * 1e6 / static_cast<double>(calls));
    if (turn.side > 0) has_left_[turn.listed][turn.side] = is_far_behind(by_side[turn.side], by_side.front(), calls);
  }
}

Contest::Samples Contest::time(const std::function<double()>& seconds) {
  const Side& first = *sides_.front();
  Samples samples(plan_.pools.size(), std::vector<std::vector<double>>(sides_.size()));
  RoundPolicy::Progress so_far;
  while (first.is_running() && rounds_.wants_another(so_far)) {
    run_round(so_far.rounds, samples);
    const bool is_steady = first.is_running() && std::ranges::all_of(samples, [](const auto& by_side) {
                             return are_steady(by_side.front());
                           });
    so_far = {so_far.rounds + 1, seconds(), first.is_far_off(), is_steady};
  }
  for (Side* side : sides_) side->end_processes();
  return first.is_running() ? samples : Samples{};
}

}  // namespace opsmith
