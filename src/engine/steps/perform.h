#pragma once

#include <string>

#include "engine/steps/phase.h"

namespace opsmith {

/// Runs the action of `state`, the mode's own or the core's, and returns its result. `prepared` says that the phase's
/// reference is known to be ready.
std::string perform_action(const Phase& phase, const State& state, bool prepared);

}  // namespace opsmith
