#pragma once

// PyTorch is optional, and only ever runs in a helper process: the package python/opsmith_torch.

#include "op/operator.h"
#include "util/proc/sandbox.h"

namespace opsmith {

/// OPSMITH_PYTHON, else python3.
std::string python_name();

/// The helper's sources, by their names in the package.
FileTree helper_sources();

/// Runs one of the helper's modules. It sees `folder` as /model, the Python installation and the system's
/// programs, all read-only, and no network. A Python without PyTorch is a SurroundingsError.
Command helper_command(const std::string& module, const Strings& arguments, const fs::path& folder,
                       SandboxKind sandbox);

/// What Python needs to know of one kernel's op::Args, as JSON.
Json python_description(const Operator& op, Direction direction);

/// Throws the InputError that the helper's {line, cause} stands for.
[[noreturn]] void throw_helper_error(const Json& answer, const std::string& file, const std::string& context);

}  // namespace opsmith
