#pragma once

#include "review/lint/finding.h"

namespace opsmith::review {

struct LintResult {
  Findings findings;  ///< by file and line
  size_t files = 0;
};

/// Checks a source tree or one plugin's folder. The core is src/, or without one all that is not a plugin, a
/// test or an example. Finding no file to scan is an InputError.
LintResult lint(const fs::path& root, int max_function_lines);

}  // namespace opsmith::review
