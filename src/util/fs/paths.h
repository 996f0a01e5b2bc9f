#pragma once

#include <optional>
#include <string>

#include "util/fs/files.h"

namespace opsmith {

/// The installed set: plugins/, workflows/, briefs/, schemas/, profiles/ and the helper programs.
/// In a build tree its entries are links into the checkout.
const fs::path& resource_dir();

/// OPSMITH_CACHE, else opsmith/ in the user's cache folder. It may not exist yet.
fs::path cache_dir();

/// opsmith/ in the user's configuration folder. It may not exist.
fs::path config_dir();

/// Nothing if the variable is unset or empty.
std::optional<std::string> environment_variable(const std::string& name);

/// The absolute path of an executable, searched in PATH unless `name` has a slash.
std::optional<fs::path> find_program(const std::string& name);

}  // namespace opsmith
