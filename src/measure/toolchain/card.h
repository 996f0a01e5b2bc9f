#pragma once

#include "plugin/device.h"
#include "util/proc/sandbox.h"

namespace opsmith {

/// load_target_for, with the card that the target's probe finds in this machine. A missing card is not reported here,
/// since building needs none.
Target load_target_here(const std::string& name, const std::string& hw, SandboxKind sandbox);

}  // namespace opsmith
