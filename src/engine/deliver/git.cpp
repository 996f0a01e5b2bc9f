#include "engine/deliver/git.h"

#include "util/proc/module.h"

namespace opsmith {

const Git& git() {
  static const Git* const loaded = reinterpret_cast<decltype(&opsmith_git)>(module_symbol("git", "opsmith_git"))();
  return *loaded;
}

}  // namespace opsmith
