#include "util/proc/module.h"

#include <dlfcn.h>

#include "util/base/error.h"
#include "util/fs/paths.h"

namespace opsmith {

void* module_symbol(const std::string& name, const char* symbol) {
  void* library = dlopen((resource_dir() / (name + ".so")).c_str(), RTLD_NOW | RTLD_LOCAL);
  void* found = library != nullptr ? dlsym(library, symbol) : nullptr;
  if (found == nullptr) throw SurroundingsError(dlerror());
  return found;
}

}  // namespace opsmith
