#include "measure/toolchain/program.h"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <map>
#include <mutex>
#include <set>

#include "measure/toolchain/python.h"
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

/// The GCC that a script starts, as that compiler itself names it. The script is the user's own and is given no
/// source, so it may run outside the sandbox.
std::optional<fs::path> gcc_behind_script(Strings command) {
  static std::mutex guard;
  static std::map<Strings, std::optional<fs::path>> known;
  const std::scoped_lock held(guard);
  command.emplace_back("-v");
  const auto [place, is_new] = known.try_emplace(command);
  if (!is_new) return place->second;
  constexpr std::string_view label = "COLLECT_GCC=/";
  for (const std::string& line :
       split(run_command({.argv = command, .environment = inherited_environment()}).err, '\n')) {
    if (line.starts_with(label)) place->second = line.substr(label.size() - 1);
  }
  return place->second;
}

std::string stamp_of(const fs::path& file) {
  return fmt::format(" {} {} {}", file.string(), fs::file_size(file),
                     fs::last_write_time(file).time_since_epoch().count());
}

/// Its packages may change while it does not, so the stamp alone cannot key a cache.
Program located_python() {
  const PythonInstallation python = find_python();
  const std::string search_path = join(python.search_path, ":");
  return {.words = {python.executable, "-B"},
          .mounts = python.mounts(),
          .environment = {{"PYTHONPATH", search_path},
                          {"PYTHONHASHSEED", "0"},
                          {"OMP_NUM_THREADS", "1"},
                          {"HOME", "/tmp"},
                          {"USER", "opsmith"}},
          .stamp = python.executable + " " + search_path,
          .starts_unknown_program = true};
}

}  // namespace

Program locate_program(const std::string& name) {
  if (name == python_program) return located_python();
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
  program.stamp = join(program.words, " ") + stamp_of(real);
  program.starts_unknown_program = starts_like_script(real);
  const bool may_start_gcc = program.starts_unknown_program && (name == host_compiler || name.ends_with("g++"));
  if (const std::optional<fs::path> gcc = may_start_gcc ? gcc_behind_script(program.words) : std::nullopt) {
    add_installation(*gcc, shown);
    add_installation(fs::canonical(*gcc), shown);
    program.stamp += stamp_of(*gcc);
    program.starts_unknown_program = false;
  }
  for (const fs::path& path : shown) program.mounts.push_back({path, path});
  return program;
}

std::vector<Mount> mounts_for_gxx() {
  return find_real_program("g++") ? locate_program("g++").mounts : std::vector<Mount>{};
}

}  // namespace opsmith
