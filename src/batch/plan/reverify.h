#pragma once

#include <functional>

#include "evidence/evidence.h"

namespace opsmith::batch {

/// Measures and judges a finished run's delivered kernels afresh, with no agent. The verdicts go beside the old
/// ones, and the journal is left alone. A kernel that seems slower by more than the share `tolerance` gets a second
/// measurement, as one disturbed timing should wake nobody.
void verify_again(const fs::path& root, SandboxKind sandbox, double tolerance,
                  const std::function<Evidence(const Request&)>& measure);

}  // namespace opsmith::batch
