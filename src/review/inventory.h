#pragma once

#include <map>
#include <string>
#include <vector>

#include "util/data/json_fwd.h"
#include "util/fs/files.h"

namespace opsmith::review {

/// A tool or an API that an inventory names, and where it was found.
struct InventoryItem {
  std::string group;
  std::string name;
  bool found = false;
  std::string file;  ///< the one that matched, else the one that was looked for
  int line = 0;
  std::string problem;  ///< why it was not found
};
OPSMITH_DECLARE_JSON(InventoryItem);

/// Looks for each entry of an inventory file. `roots` replaces the file's own named roots.
/// A file with no entry, or a bad pattern, is an InputError.
std::vector<InventoryItem> take_inventory(const fs::path& file, const std::map<std::string, std::string>& roots = {});

}  // namespace opsmith::review
