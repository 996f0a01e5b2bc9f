#include "util/fs/paths.h"

#include <dlfcn.h>
#include <unistd.h>

#include <cstdlib>

#include "util/base/error.h"
#include "util/base/text.h"

namespace opsmith {
namespace {

fs::path user_dir(const std::string& xdg_variable, const std::string& under_home) {
  if (const auto base = environment_variable(xdg_variable)) return fs::absolute(*base) / "opsmith";
  if (const auto home = environment_variable("HOME")) return fs::absolute(*home) / under_home / "opsmith";
  return fs::temp_directory_path() / ("opsmith-" + std::to_string(getuid())) / under_home;
}

}  // namespace

const fs::path& resource_dir() {
  // The folder of this library, so that a build tree and any install prefix work alike.
  static const fs::path folder = [] {
    static const char anchor = 0;
    Dl_info library{};
    if (dladdr(&anchor, &library) == 0) throw SurroundingsError("cannot find where opsmith is installed");
    return fs::canonical(library.dli_fname).parent_path();
  }();
  return folder;
}

fs::path cache_dir() {
  const auto moved = environment_variable("OPSMITH_CACHE");
  return moved ? fs::absolute(*moved) : user_dir("XDG_CACHE_HOME", ".cache");
}

fs::path config_dir() { return user_dir("XDG_CONFIG_HOME", ".config"); }

std::optional<std::string> environment_variable(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

std::optional<fs::path> find_program(const std::string& name) {
  const bool is_path = name.contains('/');
  for (const auto& folder :
       is_path ? Strings{""} : split(environment_variable("PATH").value_or("/usr/bin:/bin"), ':')) {
    const fs::path candidate = fs::path(folder) / name;
    if (access(candidate.c_str(), X_OK) == 0 && fs::is_regular_file(candidate)) return fs::absolute(candidate);
  }
  return std::nullopt;
}

}  // namespace opsmith
