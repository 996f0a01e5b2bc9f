#pragma once

#include <memory>
#include <vector>

#include "measure/worker/contestant.h"

namespace opsmith {

/// The calls of one dtype: first the checked trials, then the timed ones, in which the sides take turns.
class Contest {
 public:
  /// The sanitizer build, the baseline and the rival may be absent.
  struct Sides {
    std::unique_ptr<Contestant> kernel;
    std::unique_ptr<Contestant> sanitized;
    std::unique_ptr<Contestant> baseline;
    std::unique_ptr<Contestant> rival;
    std::vector<Contestant*> all() const;
  };

  /// `arenas` is filled later, to arenas_needed().
  Contest(const TrialPlan& plan, Depth depth, Sides sides, std::vector<Arena>& arenas);

  const Sides& sides() const { return sides_; }
  /// One for each timed side. The sanitizer build runs in the last, which on a host is never the kernel's.
  size_t arenas_needed() const;

  /// Starts the processes that the two steps below will need.
  void start_processes();
  void run_checked_trials(const std::vector<Truth>& truths);
  /// Call it with the lane held alone.
  std::vector<TimingEvidence> run_timed_trials(const std::vector<Truth>& truths);

 private:
  struct TimedSide {
    Contestant* contestant;
    std::vector<double> TimingEvidence::* samples;
  };
  std::vector<TimedSide> timed_sides() const;
  Arena& arena_for(size_t side, int round) const;
  bool is_emulated() const;
  bool sanitizes_beside() const;
  int planned_rounds() const;
  void run_checked_pass(const std::vector<Truth>& truths, bool is_second);
  void run_sanitizers(const std::vector<Truth>& truths);
  void run_sanitizer_pass(const std::vector<Truth>& truths);
  void run_round(int round, const std::vector<Truth>& truths, std::vector<TimingEvidence>& timings);

  const TrialPlan& plan_;
  Depth depth_;
  Sides sides_;
  std::vector<Arena>& arenas_;
};

}  // namespace opsmith
