#pragma once

#include <functional>
#include <vector>

#include "measure/worker/samples.h"
#include "measure/worker/schedule.h"
#include "measure/worker/side.h"

namespace opsmith {

/// Carries out a pass in a fresh process, and calls `between_trials` before each trial.
void run_pass(Side& side, const Pass& pass, size_t arena, const std::function<void()>& between_trials);

/// The calls of one dtype. The first side is the one under test: it alone takes the checking passes, and when it fails
/// the contest ends. In the timed rounds all sides take turns.
class Contest {
 public:
  /// By listed case and then by side.
  using Results = std::vector<std::vector<Samples>>;

  Contest(const TrialPlan& plan, std::vector<Pass> passes, RoundPolicy rounds, std::vector<Side*> sides, size_t arenas);

  /// Starts the processes that the two steps below will need.
  void start_processes() const;

  /// `after_first_pass` is for what should run beside the others.
  void check(const std::function<void()>& between_trials, const std::function<void()>& after_first_pass);

  /// `seconds` reads a clock that started with this call. Empty if the first side failed.
  Results time(const std::function<double()>& seconds);

 private:
  void run_round(size_t round, Results& results);
  RoundPolicy::Progress progress(const Results& results) const;

  const TrialPlan& plan_;
  std::vector<Pass> passes_;
  RoundPolicy rounds_;
  std::vector<Side*> sides_;
  size_t arenas_;
  /// By listed case and then by side. A side that has left a case stays out.
  std::vector<std::vector<bool>> has_left_;
};

}  // namespace opsmith
