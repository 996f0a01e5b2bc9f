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
size_t arena_in_round(size_t side, size_t arenas, size_t round);

/// How many rounds to take.
struct RoundPolicy {
  size_t planned = 1;
  /// A costly case gives few samples a round, so rounds go on until every case has this many.
  size_t least_samples = 0;
  /// Up to this many more rounds are taken for samples that scatter, and for those that other work has spoiled.
  size_t extra_if_unsteady = 0;
  size_t extra_if_disturbed = 0;
  double extra_seconds = 0;  ///< after which no extra round begins

  static RoundPolicy of(Depth depth, bool is_emulated, bool has_rival);

  struct Progress {
    size_t rounds = 0;  ///< done so far
    double seconds = 0;
    size_t fewest_samples = 0;
    bool is_far_off = false;
    bool is_steady = true;
    bool is_disturbed = false;
  };
  bool wants_another(const Progress& so_far) const;
};

}  // namespace opsmith
