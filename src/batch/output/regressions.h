#pragma once

#include <map>
#include <string>
#include <vector>

#include "batch/file/batch_file.h"
#include "batch/output/summary.h"

namespace opsmith::batch {

/// Verdicts first, then speeds, then costs. Only an operator with a verdict in both nights can have regressed.
std::vector<Regression> find_regressions(const std::map<std::string, OpRow>& before, const std::vector<OpRow>& now,
                                         const Tolerance& tolerance);

}  // namespace opsmith::batch
