#include "util/fs/glob.h"

#include <glob.h>

#include "util/fs/paths.h"

namespace opsmith {
namespace {

/// A pattern that fits only `text`.
std::string literal_pattern(const std::string& text) {
  constexpr std::string_view special = R"(\*?[{})";
  std::string pattern;
  for (const char byte : text) {
    if (special.contains(byte)) pattern += '\\';
    pattern += byte;
  }
  return pattern;
}

}  // namespace

std::vector<fs::path> glob_paths(const fs::path& base, const std::string& pattern, Braces braces) {
  const fs::path whole = fs::path(literal_pattern(base)) / pattern;
  glob_t found{};
  std::vector<fs::path> paths;
  if (glob(whole.c_str(), braces == Braces::expand ? GLOB_BRACE : 0, nullptr, &found) == 0)
    paths.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  return paths;
}

std::string expand_home(const std::string& path) {
  const auto home = environment_variable("HOME");
  return home && path.starts_with("~/") ? *home + path.substr(1) : path;
}

}  // namespace opsmith
