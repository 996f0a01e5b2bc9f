#pragma once

#include <set>

#include "engine/workspace/recorder.h"

namespace opsmith {

/// Takes each phase through its workflow, until the run is accepted, is refused or waits for a person.
/// The references of the `prepared` directions are known to be ready.
void drive(Recorder& recorder, const std::set<Direction>& prepared);

/// The state that a spent budget stopped, if the job's budget now lets it go on.
std::optional<std::string> state_to_reopen(const Workspace& workspace);

}  // namespace opsmith
