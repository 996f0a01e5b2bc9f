#pragma once

#include <string>

#include "util/fs/file_tree.h"

namespace opsmith {

/// The system includes that `file` starts with, before anything that could change their meaning. Precompiling
/// exactly these cannot lend the kernel a header that it forgot, so one that builds with them builds without.
std::string system_preamble(const FileTree& files, const std::string& file);

}  // namespace opsmith
