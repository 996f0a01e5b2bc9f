#pragma once

#include <set>
#include <string>

#include "util/data/document.h"

namespace opsmith {

/// The fields of op::Args. Refuses a name that would not compile there, or that is taken.
class FieldNames {
 public:
  void claim(const std::string& name, const Document& place);

 private:
  std::set<std::string> taken_;
};

/// The text of `name`, which becomes a folder in workspaces and archives.
std::string folder_name(const Document& name);

/// The normal form of a path that stays inside the operator's folder.
std::string inner_path(const Document& path, const std::string& fallback);

}  // namespace opsmith
