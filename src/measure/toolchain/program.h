#pragma once

#include <string>
#include <vector>

#include "util/proc/sandbox.h"

namespace opsmith {

/// In a command, the C++ compiler for this machine: CXX, or else g++.
inline constexpr const char* host_compiler = "{cxx}";
/// Likewise the Python that has PyTorch: OPSMITH_PYTHON, or else python3.
inline constexpr const char* python_program = "{python}";

/// A compiler or other build tool, found once, so that the one that is recorded is the one that runs.
struct Program {
  /// Its absolute path, and then any arguments that CXX gave it.
  Strings words;
  /// What a sandbox must show beside /usr for it to run.
  std::vector<Mount> mounts;
  Environment environment;
  /// Changes when the program's file does, or that of the GCC that it starts.
  std::string stamp;
  /// It is a script, and what it starts may change while `stamp` does not.
  bool starts_unknown_program = false;
};

/// `name` is a program in PATH, a path, host_compiler or python_program. A cache such as ccache is passed over: it
/// would want a home folder, and builds are cached here anyway. A missing program is a SurroundingsError.
Program locate_program(const std::string& name);

/// What a sandbox must show beside /usr for a program in it to run `g++`. Nothing if there is none.
std::vector<Mount> mounts_for_gxx();

}  // namespace opsmith
