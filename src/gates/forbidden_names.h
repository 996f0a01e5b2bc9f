#pragma once

#include <string>
#include <vector>

#include "plugin/target.h"

namespace opsmith {

struct NameUse {
  std::string name;
  std::string file;
  int line = 0;
};

/// Where code uses a name or includes a header that fits one of the shell patterns. A pattern may be qualified, as
/// in old::copy. Comments, strings and prose that nothing includes do not count.
std::vector<NameUse> find_names(const FileTree& files, const Strings& patterns, const Target& target);

}  // namespace opsmith
