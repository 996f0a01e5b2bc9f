#pragma once

#include <memory>
#include <string>

#include "plugin/plugin.h"

namespace opsmith {

/// A backend's plugin, read once for the life of the process.
const Plugin& backend_plugin(const std::string& name);

/// The code that takes its turns: its library's, or the engine's own for a manifest with `spawn`.
const Backend& backend_code(const std::string& name);

}  // namespace opsmith
