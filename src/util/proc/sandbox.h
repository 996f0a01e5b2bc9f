#pragma once

#include <vector>

#include "util/data/json_fwd.h"
#include "util/proc/process.h"

namespace opsmith {

enum class SandboxKind { bubblewrap, none };
OPSMITH_DECLARE_JSON(SandboxKind);

enum class Access { none, read, write };

struct Mount {
  fs::path host;  ///< empty: an empty folder in memory, which hides what was there
  fs::path inside;
  Access access = Access::read;
  bool optional = false;  ///< skipped where the host lacks it
};

/// All that a sandboxed process may reach. Later mounts cover earlier ones, and the rest is absent.
struct SandboxPolicy {
  std::vector<Mount> mounts;
  bool network = false;
  bool system_folders = true;  ///< /proc and a minimal /dev
  Strings extra_flags;         ///< for bubblewrap

  /// Adds /usr, its companions and the loader's other folders, read-only: enough for a compiler or a shell.
  SandboxPolicy& add_system_programs();
};

/// `command`, written in the sandbox's paths, as one that can be started. With SandboxKind::none, a
/// directory, argument or variable that starts with a mount's inside path gets the host's instead.
Command sandboxed(Command command, const SandboxPolicy& policy, SandboxKind kind);

bool can_sandbox();

/// Throws a SurroundingsError that explains the remedies if no sandbox can start here.
void require_sandbox(SandboxKind kind);

}  // namespace opsmith
