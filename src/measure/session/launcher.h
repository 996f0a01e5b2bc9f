#pragma once

// A runner that another program starts, as qemu does one for another processor.

#include "util/proc/sandbox.h"

namespace opsmith {

/// How many times longer than on the processor itself a call may take.
inline constexpr double launcher_slowdown = 20;

/// Puts the launcher before `command`, and shows it and the paths that it names in the sandbox.
void add_launcher(const Strings& launcher, Command& command, SandboxPolicy& policy);

/// An emulated runner cannot install a filter, so the sandbox installs one on the emulator. This owns the files
/// that `command` needs for that, and must live until it has started.
class LauncherFilter {
 public:
  explicit LauncherFilter(Command& command);

 private:
  Fd for_runner_;
  Fd for_sandbox_;
};

}  // namespace opsmith
