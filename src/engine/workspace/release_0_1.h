#pragma once

// Reads what release 0.1 stored in another way. It changes no file.

#include "engine/workspace/workspace.h"

namespace opsmith {

/// Modes could not declare options in 0.1. Its three flags were stored under `study`, which also marked the product.
void adopt_old_options(const Json& stored, PlannedPhase& phase);

/// A batch of 0.1 wrote its latest re-verification into the phase's folder, and did not tell the journal. This puts
/// it into the history, unless the journal has a later one or the phase has had a better kernel since.
void adopt_unjournalled_reverifications(Workspace& workspace);

/// A score of 0.1 does not say what its speed-up is over, and a mode that improved a kernel took its own start for
/// that. This names the baseline of such scores, from the verdicts that they came from.
void name_old_baselines(Workspace& workspace);

}  // namespace opsmith
