#include "measure/toolchain/python.h"

#include <fmt/core.h>

#include "util/base/error.h"
#include "util/fs/file_tree.h"
#include "util/fs/paths.h"

namespace opsmith {
namespace {

/// Prints the installation's program, prefixes, search path and PyTorch's first file, a line each. It does not import
/// torch.
constexpr const char* locate_installation = R"(
import importlib.util, sys
del sys.path[0]
if importlib.util.find_spec("torch") is None: sys.exit("it has no module torch")
print(sys.executable)
print(sys.prefix, sys.base_prefix, sep=":")
print(*sys.path, sep=":")
print(importlib.util.find_spec("torch").origin)
)";

}  // namespace

std::string python_name() { return environment_variable("OPSMITH_PYTHON").value_or("python3"); }

std::vector<Mount> PythonInstallation::mounts() const {
  Strings paths = search_path;
  paths.emplace_back("/sys/devices/system/cpu");  // PyTorch's libraries size their blocks by the caches
  // Not the whole prefix, which may be a home folder.
  for (const fs::path prefix : prefixes) {
    for (const char* part : {"bin", "include", "lib", "lib64", "pyvenv.cfg"}) paths.push_back(prefix / part);
  }
  std::vector<Mount> shown;
  for (const std::string& path : paths) {
    if (!is_within(path, "/usr")) shown.push_back({path, path, Access::read, true});
  }
  return shown;
}

PythonInstallation find_python() {
  const auto refuse = [](std::string_view cause) {
    return SurroundingsError(
        fmt::format("this needs PyTorch, and '{}' cannot supply it: {}\nSet OPSMITH_PYTHON to a Python that has it.",
                    python_name(), cause));
  };
  const std::optional<fs::path> python = find_program(python_name());
  if (!python) throw refuse("there is no such program");
  const RunResult said = run_command({.argv = {*python, "-c", locate_installation},
                                      .environment = {{"HOME", environment_variable("HOME").value_or("/")},
                                                      {"PATH", environment_variable("PATH").value_or("/usr/bin")}},
                                      .directory = "/"});
  const Strings lines = split(trim(said.out), '\n');
  if (!said.ok() || lines.size() != 4) throw refuse(said.err.empty() ? "it is not Python" : tail(trim(said.err), 500));
  return {lines[0], split(lines[1], ':'), split(lines[2], ':'), lines[3]};
}

}  // namespace opsmith
