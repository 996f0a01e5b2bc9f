#pragma once

#include <string>

#include "util/fs/files.h"

namespace opsmith {

/// See Git::export_revision.
fs::path copy_revision(const std::string& spec, const fs::path& folder);

}  // namespace opsmith
