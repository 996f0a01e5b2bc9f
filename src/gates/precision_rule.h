#pragma once

#include <string>
#include <vector>

#include "evidence/evidence.h"
#include "plugin/gate.h"

namespace opsmith {

/// A baseline or a rival whose mean error breaks the rule and is above this computes something else.
inline constexpr double witness_mean_limit = 0x1p-6;

/// How large the errors of one output may be, given those of the yardstick.
ErrorStats error_limits(const OutputEvidence& output, const std::string& profile);

/// The reason code of the first rule that the output breaks, or an empty string.
std::string precision_failure(const OutputEvidence& output, const std::string& profile);

bool is_precise(const TrialEvidence& trial);

std::vector<Threshold> precision_thresholds();

}  // namespace opsmith
