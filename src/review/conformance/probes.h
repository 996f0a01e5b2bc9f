#pragma once

// Fixed questions put to this build. Their answers go into a snapshot beside the verdicts.

#include <string>

#include "gates/registry.h"
#include "review/conformance/snapshot.h"
#include "workflow/workflow.h"

namespace opsmith::review {

/// A mode's gates on one target, their thresholds, and what a kernel there may import.
void probe_gates(const std::string& mode, const GateRegistry& registry, SnapshotWriter& snapshot);

/// The thresholds at which a lesson counts as a copy.
void probe_scan(SnapshotWriter& snapshot);

/// The trials that a full measurement of `op` would run, with a fixed seed.
void probe_cases(const std::string& mode, const Operator& op, Direction direction, SnapshotWriter& snapshot);

/// Where a workflow goes from its start and after each agent's turn, in a fixed set of situations.
void probe_routes(const std::string& mode, const Workflow& workflow, SnapshotWriter& snapshot);

/// Where the workflow goes after each result of each of the mode's own actions.
void probe_results(const std::string& mode, const Workflow& workflow, const ActionResults& actions,
                   SnapshotWriter& snapshot);

/// What an agent's sandbox allows for a fixed set of paths. Every mode has the same.
void probe_sandbox(SnapshotWriter& snapshot);

}  // namespace opsmith::review
