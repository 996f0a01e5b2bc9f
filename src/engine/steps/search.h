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

/// The attempt that each turn of the open round starts from, one entry a turn. An empty entry is the
/// phase's starting kernel.
std::vector<std::optional<int>> choose_parents(const PhaseHistory& phase, const Spawn& spawn, int width);

/// The attempt of the latest round with the strongest claim to be the best. None once one is promoted.
const Attempt* next_contender(const PhaseHistory& phase);

}  // namespace opsmith
