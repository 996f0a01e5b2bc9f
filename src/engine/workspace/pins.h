#pragma once

// Code cannot be copied into a workspace as a workflow is. So a run notes the hash of each plugin that its
// verdicts depend on, and stops if one changes.

#include <map>
#include <string>

#include "engine/workspace/job.h"

namespace opsmith {

/// The hashes of the target and the modes as they are now.
std::map<std::string, std::string> current_pins(const Job& job);

/// Notes the target and the modes that `job` has no hash for yet.
void pin_new_plugins(Job& job);

/// A changed plugin is a SurroundingsError that says how to go on.
void require_pinned_plugins(const Job& job);

}  // namespace opsmith
