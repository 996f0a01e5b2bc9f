#include <fmt/core.h>

#include "engine/workspace/summary.h"
#include "util/base/duration.h"
#include "util/data/enum_name.h"

namespace opsmith {
namespace {

constexpr size_t verdict_column_bytes = 60;

std::string short_path(const fs::path& path) {
  const fs::path here = fs::current_path();
  return is_within(path, here) ? path.lexically_relative(here) : path;
}

std::string attempt_word(std::optional<int> attempt) {
  if (!attempt) return "";
  return *attempt == 0 ? "start" : std::to_string(*attempt);
}

Strings attempt_row(const PhaseSummary& phase, const AttemptSummary& attempt) {
  Strings row = {phase.name, attempt_word(attempt.id), attempt_word(attempt.parent), attempt.role,
                 head(attempt.verdict, verdict_column_bytes)};
  if (!attempt.score || !attempt.score->correct() || attempt.score->same_as) return row;
  const Score& score = *attempt.score;
  row.push_back(score.us ? format_microseconds(*score.us) : "");
  row.push_back(score.speedup ? fmt::format("{:.2f}x", *score.speedup) : "");
  row.push_back(score.share_of_ceiling ? fmt::format("{:.0f}%", 100 * *score.share_of_ceiling) : "");
  row.push_back(score.against.value_or(""));
  return row;
}

std::string phase_lines(const PhaseSummary& phase) {
  std::string lines = fmt::format("{}: {}", phase.name, enum_name(phase.status));
  if (!phase.why.empty()) {
    lines += fmt::format(" ({}{})", phase.stop.empty() ? "" : phase.stop + ": ", phase.why);
  } else if (!phase.state.empty()) {
    lines += " in state " + phase.state;
  }
  if (phase.reverified && phase.reverified->correct()) {
    lines += "\n  verified again: " + enum_name(standing_of(phase.reverified->status));
    if (phase.reverified->us) lines += ", " + format_microseconds(*phase.reverified->us);
  }
  if (phase.kernel) lines += "\n  kernel: " + short_path(*phase.kernel);
  if (phase.archive_commit) lines += "\n  archived as commit " + short_commit(*phase.archive_commit);
  if (phase.archive_folder) lines += ", in " + *phase.archive_folder;
  return lines + "\n";
}

std::string spend_line(const Spend& spent, const Budget& budget) {
  return fmt::format(
      "Spent: {}{} spawns, ${:.2f}{}, {}{}, {} tokens in and {} out\n", spent.spawns,
      budget.spawns ? fmt::format(" of {}", *budget.spawns) : "", spent.dollars,
      budget.dollars ? fmt::format(" of ${:.2f}", *budget.dollars) : "", format_duration(spent.hours * 3600),
      budget.hours ? " of " + format_duration(*budget.hours * 3600) : "", spent.input_tokens, spent.output_tokens);
}

std::string how_to_go_on(const Summary& summary) {
  const std::string workspace = shell_word(short_path(summary.workspace));
  const std::string resume = fmt::format("To go on: opsmith resume {}", workspace);
  if (summary.status == Standing::interrupted)
    return fmt::format("\n{}{}\n", summary.problem ? *summary.problem + "\n" : "", resume);
  if (summary.status == Standing::waiting) {
    return fmt::format("\n{}\n{}\n", *summary.question,
                       summary.choices->empty() ? resume
                                                : fmt::format("To answer: opsmith decide {} {} [--note TEXT]",
                                                              workspace, join(*summary.choices, "|")));
  }
  if (summary.status == Standing::fail && summary.budget.reached(summary.spent, false))
    return fmt::format("\n{}, with a larger budget\n", resume);
  return "";
}

}  // namespace

std::string short_commit(const std::string& commit) {
  constexpr size_t digits = 12;
  return commit.substr(0, digits);
}

std::string describe(const Summary& summary) {
  std::vector<Strings> rows = {
      {"phase", "attempt", "from", "role", "verdict", "time", "speed-up", "ceiling", "baseline"}};
  std::string phases;
  for (const PhaseSummary& phase : summary.phases) {
    for (const AttemptSummary& attempt : phase.attempts) rows.push_back(attempt_row(phase, attempt));
    phases += phase_lines(phase);
  }
  return fmt::format("{} on {}: {}\n\n{}{}{}{}", summary.op, summary.target, enum_name(summary.status),
                     rows.size() > 1 ? format_table(rows) + "\n" : "", phases,
                     spend_line(summary.spent, summary.budget), how_to_go_on(summary));
}

}  // namespace opsmith
