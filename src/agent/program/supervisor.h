#pragma once

#include <optional>
#include <string>

#include "agent/program/events.h"
#include "plugin/backend.h"

namespace opsmith {

/// How an agent's program ended.
struct ProgramEnd {
  std::optional<ExitStatus> status;  ///< nothing if we ended it
  std::string overdue;               ///< the limit that it reached, if any
  std::string out;                   ///< the end of what it printed
  std::string err;
};

/// Runs `command` in the sandbox with the brief on its stdin, feeds its output to `events` and to the
/// turn's stream, and ends it at a limit or once its grace is over. No process of it is left on return.
ProgramEnd supervise(Command command, SandboxPolicy policy, const Turn& turn, EventReader& events);

}  // namespace opsmith
