#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/engine.h"
#include "plugin/mode.h"

namespace opsmith {

/// Holds the workspaces of runs that name none.
inline constexpr const char* default_runs_folder = "opsmith-runs";

/// A phase that a run will add to its workspace.
struct NewPhase {
  int number = 0;
  Mode mode;
  std::string workflow_text;
  Workflow workflow;
  std::optional<FileTree> kernel;  ///< --kernel
};

/// A request, checked as far as is possible without a compiler.
struct Plan {
  Operator op;
  Workspace workspace;  ///< with the job as it will be, and the history so far
  size_t earlier_phases = 0;
  std::vector<NewPhase> phases;
};

/// Changes nothing on disk.
Plan make_plan(const RunRequest& request);

/// For --plan.
void to_json(Json& json, const Plan& plan);
std::string describe(const Plan& plan);

/// Applies and checks a later command's flags.
void amend(Job& job, const Amendments& changes);

/// The proofs that need plugins: every action, gate, brief and backend that the workflow names exists.
void check_workflow(const Workflow& workflow, const Mode& mode, const Strings& gates, const ActionResults& actions);

/// The gates in the verdicts of this mode on this target.
Strings gate_names(const std::string& mode, const std::string& target);

}  // namespace opsmith
