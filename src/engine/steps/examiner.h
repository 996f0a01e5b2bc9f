#pragma once

#include <functional>
#include <optional>

#include "engine/steps/phase.h"

namespace opsmith {

/// One measurement, and what the gates make of it.
struct Examination {
  Evidence evidence;
  Verification verification;
  Score score;  ///< without the hash of the evidence, until that is stored
};

/// Measures and judges `request.kernel`. A verdict that the machine may have caused is taken a second time, which
/// costs less than an agent's turn.
Examination examine(const Phase& phase, const Request& request, const std::function<Evidence(const Request&)>& measure);

/// Writes the evidence, the verdict and the build's log into `folder`, and returns the score for the journal.
Score store_examination(const Examination& examination, const fs::path& folder, const Strings& lessons_shown = {});

/// For a verdict that would end a phase or take a delivery back: one that is inconclusive is a SurroundingsError, so
/// that it is not journalled, and the next command tries again.
void require_conclusive(const Verification& verification);

}  // namespace opsmith
