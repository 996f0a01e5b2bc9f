#pragma once

#include "agent/turn/turn.h"
#include "engine/steps/phase.h"

namespace opsmith {

struct PreparedTurn {
  TurnRequest request;
  std::optional<Seal> seal;
};

/// All that an agent gets for one started attempt: its brief, its parent's kernel and a way to check.
/// `sharers` turns start together, and split the dollars that are left.
PreparedTurn prepare_turn(const Phase& phase, const Spawn& spawn, const AgentChoice& agent, const Attempt& attempt,
                          size_t sharers);

}  // namespace opsmith
