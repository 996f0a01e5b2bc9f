#pragma once

// The beam's decisions, as pure functions of verdicts and of the history.

#include <optional>
#include <vector>

#include "workflow/history.h"
#include "workflow/workflow.h"

namespace opsmith {

/// Whether a kernel that was timed in turns with `best` should replace it. A gain inside the noise is no
/// gain, and neither is one on one case that costs more time on another.
bool beats(const Verification& candidate, const Score& best);

/// Whether a kernel that does not beat `best` might yet: its ratio would be a real gain, but the interval includes 1.
bool is_unsure_gain(const Verification& candidate, const Score& best);

/// The attempt that each turn of the open round starts from, one entry a turn. An empty entry is the
/// phase's starting kernel.
std::vector<std::optional<int>> choose_parents(const PhaseHistory& phase, const Spawn& spawn, int width);

/// The attempt of the latest round with the strongest claim to be the best. None once one is promoted.
const Attempt* next_contender(const PhaseHistory& phase);

/// How often an unsure gain is measured again before it is dropped.
inline constexpr int max_retakes = 2;

/// The attempt of the latest round whose unsure gain is the largest, if it has a retake left and that gain is above the
/// contender's. None once one is promoted.
const Attempt* next_to_retake(const PhaseHistory& phase);

}  // namespace opsmith
