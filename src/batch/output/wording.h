#pragma once

// A batch's figures in words, for the terminal, Markdown and XML alike.

#include <string>
#include <vector>

#include "batch/output/summary.h"

namespace opsmith::batch {

/// "$1.50".
std::string dollars_text(double dollars);
/// "29 of 32 passed, 2 failed, 1 waiting".
std::string count_words(const Totals& totals);
/// "nightly, night 3: 29 of 32 passed, 2 failed, 1 waiting".
std::string headline(const BatchSummary& summary);

/// Valid UTF-8 with no control character, on one line.
std::string one_line(const std::string& text);

/// Each table starts with its header, and its cells are one_line.
std::vector<Strings> regression_table(const BatchSummary& summary);
std::vector<Strings> trouble_table(const BatchSummary& summary);
std::vector<Strings> operator_table(const BatchSummary& summary);

/// The spend, why work was left over, and the parked lanes. One sentence each.
Strings closing_remarks(const BatchSummary& summary);

/// What the command prints at its end, and for --plan.
std::string describe(const BatchSummary& summary, const fs::path& dir);
std::string describe_plan(const BatchSummary& plan);

}  // namespace opsmith::batch
