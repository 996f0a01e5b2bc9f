#pragma once

// A night's results for other readers. Whatever agents, compilers and users wrote stays text in both.

#include <string>

#include "batch/output/summary.h"

namespace opsmith::batch {

/// It leads with what regressed.
std::string markdown_summary(const BatchSummary& summary);

/// One test case an operator: a failure for a verdict, an error for a fault, and skipped for work that is left.
std::string junit_summary(const BatchSummary& summary);

}  // namespace opsmith::batch
