#pragma once

#include <string>
#include <vector>

#include "evidence/evidence.h"
#include "op/case.h"
#include "op/values.h"

namespace opsmith {

/// One batch of calls on one set of sizes. Each call has inputs of its own.
struct Trial {
  TrialId id;
  Case tensors;
  InputProfile profile;
  size_t calls = 1;
  /// Tells the inputs of this trial from those of others with the same id.
  std::string salt;
  bool is_timed = false;
  /// If not 0, the calls are made this many at a time, in the same memory, which is refilled off the clock in between.
  size_t window = 0;

  size_t calls_at_once() const { return window > 0 ? window : calls; }
  /// Whether it is cheap enough to run in more processes than the verdict on its precision needs.
  bool is_light() const;
};

/// The trials of one dtype.
struct TrialPlan {
  Dtype dtype = Dtype::fp32;
  std::vector<Trial> trials;
  /// Indices into `trials`: those only checked, and for each listed case the pool that is checked and timed.
  std::vector<size_t> checked;
  std::vector<std::vector<size_t>> pools;
};

struct PlanOrder {
  Direction direction = Direction::forward;
  Depth depth = Depth::full;
  std::string seed;               ///< of the held-back cases, and of a final verdict's timed inputs
  int revealed_cases = 0;         ///< how often a verdict has shown something of those
  bool keeps_caches_warm = true;  ///< false on a device, whose caches are flushed before each call
  bool takes_times = true;
};

/// The same on any machine.
TrialPlan plan_trials(const Operator& op, const PlanOrder& order, Dtype dtype);

/// Only the light trials that are checked, whose truth is quick to make.
TrialPlan light_part(const TrialPlan& plan);

/// A case that cannot fit in memory is an InputError that says what it needs.
void require_room(const Operator& op, const Trial& trial, Direction direction);

/// The memory that making the truth of one trial takes.
double truth_memory(const Trial& trial, Direction direction);
double machine_memory();

}  // namespace opsmith
