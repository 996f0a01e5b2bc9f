#pragma once

#include <map>

#include "plugin/gate.h"

namespace opsmith::ascend {

/// The files of a CANN operator package, each with the tokens that it must hold. {op} in a name stands for the
/// operator's, and the token {tensors} for each tensor's name as a string.
using HostFiles = std::map<std::string, Strings>;

Gate host_files_gate(const HostFiles& files);

}  // namespace opsmith::ascend
