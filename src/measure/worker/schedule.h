#pragma once

// The order of a measurement's calls, as pure functions of its plan. contest.h carries it out.

#include <vector>

#include "measure/truth/plan.h"

namespace opsmith {

/// Trials that one process takes, with no clock.
struct Pass {
  std::vector<size_t> trials;  ///< indices into the plan's
  /// A tensor can touch only one of its two guard pages, so the passes take turns.
  bool against_front = false;
};

/// The first takes every checked trial. A full measurement repeats the light ones in a second process, to see whether
/// their results vary.
std::vector<Pass> checking_passes(const TrialPlan& plan, Depth depth);

/// Sizes decide what a kernel touches, so one profile of each will do, and only of those that a sanitizer can afford.
Pass sanitizer_pass(const TrialPlan& plan);

/// One side's call on one timed trial.
struct Turn {
  size_t side = 0;
  size_t listed = 0;  ///< the case, as an index into the plan's pools
  size_t trial = 0;
  bool is_warm_up = false;  ///< its time is not a sample

  bool operator==(const Turn&) const = default;
};

/// In each round every side has a fresh process, which sees each trial of each pool once. The sides take each trial one
/// after the other, so that their samples pair up. Who goes first, and which trial is the warm-up, rotate.
std::vector<Turn> turns_of_round(const TrialPlan& plan, size_t sides, size_t round);

/// Where pages lie changes cache conflicts, so the sides swap arenas from round to round.
size_t arena_in_round(size_t side, size_t sides, size_t round);

/// How many rounds to take.
struct RoundPolicy {
  size_t planned = 1;
  /// Up to this many more while the samples are unsteady, if they begin within `extra_seconds` of the first round.
  size_t extra = 0;
  double extra_seconds = 0;

  static RoundPolicy of(Depth depth, bool is_emulated, bool has_rival);

  struct Progress {
    size_t rounds = 0;  ///< done so far
    double seconds = 0;
    bool is_far_off = false;
    bool is_steady = true;
  };
  bool wants_another(const Progress& so_far) const;
};

/// Whether a side is so slow, and so far behind the first, that more samples would cost seconds and change no verdict.
/// Samples are in microseconds a call.
bool is_far_behind(const std::vector<double>& samples, const std::vector<double>& of_first, size_t calls);

/// False if something else seems to have had the cores for part of the time.
bool are_steady(const std::vector<double>& samples);

}  // namespace opsmith
