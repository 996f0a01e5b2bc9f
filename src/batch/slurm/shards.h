#pragma once

#include <string>
#include <vector>

#include "batch/plan/planner.h"

namespace opsmith::batch {

/// The text of a batch file for each of Slurm's tasks. Together they hold every entry once, with the work dealt
/// evenly. The dollars that are left and the rate are split as the work for agents is, so the tasks keep the night's
/// limits without talking to each other.
Strings shard_files(const BatchFile& file, const std::vector<Decision>& plan);

}  // namespace opsmith::batch
