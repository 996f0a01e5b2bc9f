#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "agent/config/roster.h"
#include "plugin/action.h"
#include "workflow/history.h"

namespace opsmith {

/// Limits on a workspace's whole life.
struct Budget {
  std::optional<int> spawns;
  std::optional<double> dollars;
  std::optional<double> hours;

  /// The limit that `spend` has reached, in words. A turn that is `free` is bound only by the hours.
  std::optional<std::string> reached(const Spend& spend, bool free) const;
};
OPSMITH_DECLARE_JSON(Budget);

struct PlannedPhase {
  std::string mode;
  Direction direction = Direction::forward;
  std::optional<std::string> delivers;  ///< as Mode::delivers; such a phase has no kernel, and never a best attempt
  ModeOptions options;
};
OPSMITH_DECLARE_JSON(PlannedPhase);

/// workspace.json: what was asked for. What happened is in the journal.
struct Job {
  int format = 1;
  std::string op;
  std::string op_sha256;
  std::string kernel_sha256;  ///< of --kernel, if it was given
  std::string target;
  std::vector<PlannedPhase> phases;
  std::string hw;
  std::string lane = "local";
  int threads = 0;
  std::optional<std::string> language;  ///< that agents are asked to write; none: the target's own
  SandboxKind sandbox = SandboxKind::bubblewrap;
  Roster roster;
  Budget budget;
  std::string archive;
  bool require_speed = false;
  /// The hash of each plugin that verdicts depend on, by "mode port" or "target cpu".
  std::map<std::string, std::string> plugins;

  Strings modes() const;
};
OPSMITH_DECLARE_JSON(Job);

}  // namespace opsmith
