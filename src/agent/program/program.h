#pragma once

#include <memory>

#include "plugin/plugin.h"

namespace opsmith {

/// The backend of a manifest with a `spawn` section: a program, run in the sandbox under supervision.
std::unique_ptr<Backend> make_program_backend(const Plugin& plugin);

}  // namespace opsmith
