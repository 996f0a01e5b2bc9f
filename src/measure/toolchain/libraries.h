#pragma once

#include "util/base/text.h"
#include "util/fs/files.h"

namespace opsmith {

/// The absolute paths of the shared libraries that a program of this machine loads, with its loader.
Strings needed_libraries(const fs::path& program);

}  // namespace opsmith
