#include "measure/toolchain/program.h"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <set>

#include "util/base/error.h"
#include "util/fs/file_tree.h"
#include "util/fs/paths.h"

namespace opsmith {
namespace {

bool is_compiler_cache(const fs::path& program) {
  return matches_any({"ccache", "sccache", "distcc", "icecc"}, program.filename());
}

Strings host_compiler_words() {
  Strings words = split(environment_variable("CXX").value_or(""), ' ');
  std::erase(words, "");
  if (!words.empty() && is_compiler_cache(words.front())) words.erase(words.begin());
  return words.empty() ? Strings{"g++"} : words;
}

/// Such a cache also stands in PATH under the compilers' own names, as links.
std::optional<fs::path> find_real_program(const std::string& name) {
  std::optional<fs::path> found = find_program(name);
  if (!found || !is_compiler_cache(fs::canonical(*found))) return found;
  for (const fs::path folder : split(environment_variable("PATH").value_or(""), ':')) {
    found = find_program(fs::absolute(folder / fs::path(name).filename()));
    if (found && !is_compiler_cache(fs::canonical(*found))) return found;
  }
  return std::nullopt;
}

/// The program, and the parts of its installation that a compiler reads. Never the whole prefix, which may be a home
/// folder: a kernel could include any file in it, and read it back from the compiler's messages.
void add_installation(const fs::path& program, std::set<fs::path>& shown) {
  if (is_within(program, "/usr") || is_within(program, "/bin")) return;
  const fs::path folder = program.parent_path();
  if (folder.filename() != "bin") {
    shown.insert(program);
    return;
  }
  const Strings parts{"bin", "lib?(32|64)", "libexec", "include", "*-linux-*"};
  std::error_code unreadable;
  for (const auto& entry : fs::directory_iterator(folder.parent_path(), unreadable)) {
    if (entry.is_directory() && matches_any(parts, entry.path().filename())) shown.insert(entry.path());
  }
}

bool starts_like_script(const fs::path& file) {
  std::string start(2, '\0');
  std::ifstream(file).read(start.data(), std::ssize(start));
  return start == "#!";
}

}  // namespace

Program locate_program(const std::string& name) {
  Program program{.words = name == host_compiler ? host_compiler_words() : Strings{name}};
  const std::optional<fs::path> found = find_real_program(program.words.front());
  if (!found) {
    const bool is_chosen = name == host_compiler && environment_variable("CXX");
    throw SurroundingsError(
        fmt::format("the compiler {}{} is not in PATH", program.words.front(), is_chosen ? ", which CXX names," : ""));
  }
  // Called by the name that it was found under, since a compiler's behaviour may depend on that.
  program.words.front() = found->lexically_normal();
  const fs::path real = fs::canonical(*found);
  std::set<fs::path> shown;
  add_installation(program.words.front(), shown);
  add_installation(real, shown);
  for (const fs::path& path : shown) program.mounts.push_back({path, path});
  program.stamp = fmt::format("{} {} {} {}", join(program.words, " "), real.string(), fs::file_size(real),
                              fs::last_write_time(real).time_since_epoch().count());
  program.is_script = starts_like_script(real);
  return program;
}

}  // namespace opsmith
