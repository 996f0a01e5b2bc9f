#pragma once

#include <string>
#include <vector>

#include "util/base/text.h"
#include "util/fs/files.h"

namespace opsmith::report {

struct WrittenReport {
  size_t operators = 0;
  size_t bytes = 0;
  Strings problems;  ///< of the workspaces that could not be shown
};

/// Writes one file that needs nothing else. `folders` is one batch, or workspaces and folders of them.
WrittenReport write_report(const std::vector<fs::path>& folders, const fs::path& file);

/// The same page with no data in it, which asks the server that sent it.
std::string live_page();

}  // namespace opsmith::report
