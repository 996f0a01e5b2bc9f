#pragma once

// The engine's entry points. Each takes the workspace's lock, and keeps no state between calls, so several
// threads may each drive a workspace of their own. Bad input is refused before any agent is spawned.

#include <map>
#include <optional>
#include <string>

#include "engine/workspace/host.h"
#include "engine/workspace/summary.h"

namespace opsmith {

/// What may change during a workspace's life. A field that is not set keeps its value.
struct Amendments {
  RosterFlags agents;
  Budget budget;
  bool replace_budget = false;  ///< a limit that `budget` lacks is lifted
  std::optional<std::string> lane;
  std::optional<SandboxKind> sandbox;
  fs::path archive;
  bool require_speed = false;
  bool accept_changes = false;  ///< go on although a plugin has changed since the run began
};

struct RunRequest {
  fs::path op;
  Strings modes;
  std::string target;
  fs::path workspace;                         ///< empty: one under opsmith-runs/
  fs::path kernel;                            ///< for the first phase to start from
  std::map<std::string, fs::path> workflows;  ///< by mode, in place of its own
  std::string hw;
  int threads = 0;
  std::string language;  ///< that agents are asked to write; empty: the target's own
  Amendments settings;
  ModeOptions options;  ///< each goes to the modes that declare it
};

/// Starts a run. Given a workspace of the same job it resumes, and adds the modes that are new.
Summary start_run(const RunRequest& request, RunHost& host = lone_host());

/// Goes on from the journal. A finished run is only judged again. The attempts in `abandoned`, which the latest phase
/// is about to measure, are refused instead: the way past a kernel that wedges the device.
Summary resume_run(const fs::path& workspace, const Amendments& changes, const std::vector<int>& abandoned = {});

/// Records the answer to the open question, which applies once. The next agent's brief has the note.
void decide_run(const fs::path& workspace, const std::string& choice, const std::string& note);

/// Judges each phase's best kernel again from its stored evidence, and delivers and archives those that
/// pass. It spawns and measures nothing, and an unfinished run stays resumable.
Summary finalize_run(const fs::path& workspace, const Amendments& changes);

}  // namespace opsmith
