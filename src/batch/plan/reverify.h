#pragma once

#include <functional>

#include "engine/workspace/workspace.h"
#include "evidence/evidence.h"

namespace opsmith::batch {

/// Whether every phase of the run was accepted, whatever a re-verification has said of it since.
bool can_verify_again(const Workspace& workspace);

/// Measures and judges such a run's delivered kernels afresh, with no agent, and journals the verdicts. One that fails
/// takes its delivery back, and one that passes restores it. A kernel that seems slower by more than the share
/// `tolerance` is measured twice, so that one disturbed timing is not reported as a regression.
void verify_again(const fs::path& root, SandboxKind sandbox, double tolerance,
                  const std::function<Evidence(const Request&)>& measure);

}  // namespace opsmith::batch
