#pragma once

// What a shell does to a path, for paths that no shell has seen: those in files, and those after `key=`.

#include <string>
#include <vector>

#include "util/fs/files.h"

namespace opsmith {

/// Whether a pattern's {a,b} stands for a or b.
enum class Braces { literal, expand };

/// The existing paths that fit a shell pattern. A relative pattern starts from `base`, whose own name is taken
/// literally. An empty `base` is the current folder.
std::vector<fs::path> glob_paths(const fs::path& base, const std::string& pattern, Braces braces = Braces::literal);

/// `path` with a leading "~/" replaced by the home folder. Unchanged if HOME is not set.
std::string expand_home(const std::string& path);

}  // namespace opsmith
