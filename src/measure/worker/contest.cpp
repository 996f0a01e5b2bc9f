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

Contest::Contest(const TrialPlan& plan, std::vector<Pass> passes, RoundPolicy rounds, std::vector<Side*> sides,
                 size_t arenas)
    : plan_(plan),
      passes_(std::move(passes)),
      rounds_(rounds),
      sides_(std::move(sides)),
      arenas_(arenas),
      has_left_(plan.pools.size(), std::vector<bool>(sides_.size())) {}

void Contest::start_processes() const {
  // The last pass shares its process with the first round.
  for (size_t pass = 1; pass < passes_.size(); ++pass) sides_.front()->start_spare(0);
  for (size_t round = 0; round < rounds_.planned; ++round) {
    for (size_t side = 0; side < sides_.size(); ++side) sides_[side]->start_spare(arena_in_round(side, arenas_, round));
  }
}

void Contest::check(const std::function<void()>& between_trials, const std::function<void()>& after_first_pass) {
  for (const Pass& pass : passes_) {
    run_pass(*sides_.front(), pass, 0, between_trials);
    if (&pass == &passes_.front()) after_first_pass();
  }
}

void Contest::run_round(size_t round, Results& results) {
  for (size_t side = 0; side < sides_.size(); ++side) {
    const bool goes_on_from_checking = side == 0 && round == 0 && !passes_.empty();
    const bool has_left_all = std::ranges::all_of(has_left_, [&](const std::vector<bool>& left) { return left[side]; });
    if (!goes_on_from_checking && !has_left_all) sides_[side]->next_process(arena_in_round(side, arenas_, round));
  }
  for (const Turn& turn : turns_of_round(plan_, sides_.size(), round)) {
    if (!sides_.front()->is_running()) return;
    std::vector<Samples>& by_side = results[turn.listed];
    std::vector<bool>::reference has_left = has_left_[turn.listed][turn.side];
    has_left = has_left || (turn.side > 0 && by_side[turn.side].is_far_behind(by_side.front()));
    if (has_left) continue;
    if (const std::optional<TrialTime> time = sides_[turn.side]->run(turn.trial, false))
      by_side[turn.side].add(*time, plan_.trials[turn.trial].calls, turn.is_warm_up);
  }
}

RoundPolicy::Progress Contest::progress(const Results& results) const {
  RoundPolicy::Progress so_far{.fewest_samples = SIZE_MAX, .is_far_off = sides_.front()->is_far_off()};
  for (size_t listed = 0; listed < results.size(); ++listed) {
    const std::vector<Samples>& by_side = results[listed];
    so_far.fewest_samples = std::min(so_far.fewest_samples, by_side.front().count());
    so_far.is_steady = so_far.is_steady && by_side.front().is_steady();
    for (size_t side = 0; side < sides_.size(); ++side) {
      const bool can_add_samples = sides_[side]->is_running() && !has_left_[listed][side];
      if (can_add_samples && by_side[side].is_disturbed()) so_far.is_disturbed = true;
    }
  }
  return so_far;
}

Contest::Results Contest::time(const std::function<double()>& seconds) {
  const Side& first = *sides_.front();
  Results results(plan_.pools.size(), std::vector<Samples>(sides_.size()));
  for (size_t round = 0; first.is_running(); ++round) {
    run_round(round, results);
    if (!first.is_running()) break;
    RoundPolicy::Progress so_far = progress(results);
    so_far.rounds = round + 1;
    so_far.seconds = seconds();
    if (!rounds_.wants_another(so_far)) break;
  }
  for (Side* side : sides_) side->end_processes();
  return first.is_running() ? results : Results{};
}

}  // namespace opsmith
