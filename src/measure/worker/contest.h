#pragma once

#include <functional>
#include <vector>

#include "measure/worker/schedule.h"
#include "measure/worker/side.h"

namespace opsmith {

/// Carries out a pass in a fresh process, and calls `between_trials` before each trial.
void run_pass(Side& side, const Pass& pass, size_t arena, const std::function<void()>& between_trials);

/// The calls of one dtype. The first side is the one under test: it alone takes the checking passes, and when it fails
/// the contest ends. In the timed rounds all sides take turns.
class Contest {
 public:
  /// Microseconds a call, by listed case and then by side.
  using Samples = std::vector<std::vector<std::vector<double>>>;

  Contest(const TrialPlan& plan, std::vector<Pass> passes, RoundPolicy rounds, std::vector<Side*> sides);

  /// Starts the processes that the two steps below will need.
  void start_processes() const;

  /// `after_first_pass` is for what should run beside the others.
  void check(const std::function<void()>& between_trials, const std::function<void()>& after_first_pass);

  /// `seconds` reads a clock that started with this call. Empty if the first side failed.
  Samples time(const std::function<double()>& seconds);

 private:
  void run_round(size_t round, Samples& samples);

  const TrialPlan& plan_;
  std::vector<Pass> passes_;
  RoundPolicy rounds_;
  std::vector<Side*> sides_;
  /// By listed case and then by side. Samples pair up by position, so a side that has left a case stays out.
  std::vector<std::vector<bool>> has_left_;
};

}  // namespace opsmith
