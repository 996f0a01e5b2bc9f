#pragma once

#include <string>
#include <vector>

#include "util/proc/sandbox.h"

namespace opsmith {

/// OPSMITH_PYTHON, else python3.
std::string python_name();

/// Where that Python and its packages lie.
struct PythonInstallation {
  std::string executable;
  Strings prefixes;
  Strings search_path;
  fs::path torch;  ///< the package's first file

  /// What a sandbox must show beside /usr for it to run, with `search_path` as PYTHONPATH.
  std::vector<Mount> mounts() const;
};

/// A Python without PyTorch is a SurroundingsError.
PythonInstallation find_python();

}  // namespace opsmith
