#pragma once

// What a mode's library can do in a run: supply actions for its workflow, and see the phase that they work in.

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "evidence/verification.h"
#include "op/operator.h"
#include "util/data/document.h"
#include "util/fs/file_tree.h"
#include "util/proc/sandbox.h"

namespace opsmith {

/// The values of the flags that a mode declares, by name without the dashes. One that was not given is absent.
using ModeOptions = std::map<std::string, Strings>;

/// What stays the same through a phase.
struct PhaseInfo {
  std::string mode;
  Document manifest;  ///< the mode's, also where it borrows another mode's library
  ModeOptions options;
  const Operator& op;
  Direction direction = Direction::forward;
  std::string target;
  SandboxKind sandbox = SandboxKind::bubblewrap;
  fs::path folder;  ///< in the workspace; an action may keep files of its own there
};

/// One attempt, as the journal has it now.
struct AttemptInfo {
  int id = 0;        ///< 0 is the kernel that the phase started from
  std::string name;  ///< such as "1-port/001"
  fs::path folder;
  std::string role;
  std::string backend;           ///< empty until the turn has ended
  std::optional<Status> status;  ///< none until it has a verdict
  bool in_latest_round = false;
  bool is_best = false;
};

/// A running phase. `info`, `key` and `say` may be called from any thread.
class PhaseContext {
 public:
  virtual ~PhaseContext() = default;

  virtual PhaseInfo info() const = 0;
  /// In the order of their numbers.
  virtual std::vector<AttemptInfo> attempts() const = 0;
  virtual AttemptInfo attempt(int id) const = 0;
  /// What an attempt's agent left in kernel/. Empty if that was refused unread, or sealed.
  virtual FileTree files_of(int attempt) const = 0;
  /// Stores and journals the verdict on an attempt, from which the facts `attempt.*` and `gate.*` follow. It is for a
  /// mode with a Product: a kernel is judged by the gates alone.
  virtual void record_verdict(int attempt, const Verification& verdict, const std::string& why) const = 0;
  /// A hash of `parts` that is the same whenever this run is resumed, and another in every other run.
  virtual std::string key(const Strings& parts) const = 0;
  /// Prints a line of progress.
  virtual void say(const std::string& text) const = 0;
};

/// What a workflow's state does, as `action: NAME`.
struct Action {
  std::string name;
  Strings results;  ///< the words that `perform` may return, for conditions to read as `action.result`
  /// Returns one of `results`, or "" if there are none. A run that is cut short before it leaves the state calls this
  /// again, so a second call must do no harm. If it throws, the run stops and can be resumed.
  std::function<std::string(const PhaseContext&)> perform;
};

}  // namespace opsmith
