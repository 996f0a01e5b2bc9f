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
  std::string seed;        ///< of the held-back cases
  int revealed_cases = 0;  ///< how many more of those to add
};

/// The same on any machine.
TrialPlan plan_trials(const Operator& op, const PlanOrder& order, Dtype dtype);

/// A case that cannot fit in memory is an InputError that says what it needs.
void require_room(const Operator& op, const Trial& trial, Direction direction);

/// The memory that making the truth of one trial takes.
double truth_memory(const Trial& trial, Direction direction);
double machine_memory();

}  // namespace opsmith
