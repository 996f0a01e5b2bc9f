#pragma once

#include <exception>

#include "batch/file/batch_file.h"
#include "batch/plan/night.h"
#include "batch/plan/run_place.h"
#include "engine/workspace/summary.h"

namespace opsmith::batch {

/// Sets the status, the reason, the speeds and the spend, from a run's summary alone.
void fill_row(OpRow& row, const Summary& summary);

/// The latest verdict on a phase's best kernel.
Verification latest_verdict(const Workspace& workspace, int phase);

/// For a run that may not have begun.
OpRow empty_row(const Entry& entry, const RunPlace& place, const Night& night);

OpRow row_of(const Entry& entry, const RunPlace& place, const Night& night, const Workspace& workspace);

/// An InputError is the operator's own, and any other leaves it to be resumed.
void blame_row(OpRow& row, const std::exception& error);

}  // namespace opsmith::batch
