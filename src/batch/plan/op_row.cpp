#include "batch/plan/op_row.h"

#include <fmt/core.h>

#include <algorithm>

#include "util/base/hash.h"
#include "util/data/json.h"
#include "workflow/journal.h"

namespace opsmith::batch {
namespace {

constexpr size_t max_reason_bytes = 1500;
constexpr size_t cases_hash_digits = 12;

void set_status(OpRow& row, Standing status, bool require_speed) {
  row.status = status;
  row.passed = status == Standing::pass || (status == Standing::below_threshold && !require_speed);
}

std::string why_refused(const Summary& summary) {
  const auto phase = std::ranges::find(summary.phases, Standing::fail, &PhaseSummary::status);
  const std::string why = phase->name + ": " + phase->why;
  const bool last_attempt_tells_more = !phase->attempts.empty() && !phase->reverified;
  return last_attempt_tells_more ? why + "; the last attempt: " + phase->attempts.back().verdict : why;
}

std::string reason_of(const Summary& summary) {
  const auto current = std::ranges::find(summary.phases, Standing::running, &PhaseSummary::status);
  switch (summary.status) {
    case Standing::running: return current == summary.phases.end() ? "" : current->name + ": " + current->state;
    case Standing::interrupted: return summary.problem.value_or("it was cut short");
    case Standing::waiting: return summary.question.value_or("");
    case Standing::below_threshold: return "correct, but slower than min_ratio";
    case Standing::fail: return why_refused(summary);
    default: return "";
  }
}

void set_speeds(OpRow& row, const Score& score) {
  row.us = score.us;
  row.ratio = score.speedup;
  row.against = score.against;
  row.share_of_ceiling = score.share_of_ceiling;
}

std::string cases_hash(const Verification& verdict, Direction direction) {
  Strings parts{dump_json(direction)};
  for (const PerformanceCase& timed : verdict.performance.cases)
    parts.push_back(fmt::format("{} {} {}", timed.name, timed.flops, timed.bytes));
  return sha256_of_parts(parts).substr(0, cases_hash_digits);
}

/// Goes back through the runs until one began before the night did.
double dollars_tonight(RunPlace place, const Night& night) {
  double dollars = 0;
  for (bool is_older = false; place.number > 0 && !is_older; --place.number) {
    try {
      read_journal(Workspace{place.workspace()}.journal_file(), [&](const Event& event) {
        is_older = is_older || event.ts < night.started;
        if (event.cost && event.ts >= night.started) dollars += event.cost->dollars;
      });
    } catch (const InputError&) {
      break;  // whoever opens that workspace reports it
    }
  }
  return dollars;
}

}  // namespace

void fill_row(OpRow& row, const Summary& summary) {
  set_status(row, summary.status, summary.require_speed);
  row.reason = head(reason_of(summary), max_reason_bytes);
  row.spawns = summary.spent.spawns;
  row.dollars = summary.spent.dollars;
  row.seconds = summary.spent.hours * seconds_per_hour;
  for (const PhaseSummary& phase : summary.phases) {
    if (const std::optional<Score> score = phase.best_score()) set_speeds(row, *score);
  }
}

Verification latest_verdict(const Workspace& workspace, int phase) {
  return read_verification(workspace.best_evidence_folder(phase) / stored::verification);
}

OpRow empty_row(const Entry& entry, const RunPlace& place, const Night& night) {
  return {.name = entry.name,
          .workspace = place.relative(),
          .modes = entry.request.modes,
          .target = entry.request.target,
          .step = Step::keep,
          .dollars_tonight = dollars_tonight(place, night)};
}

OpRow row_of(const Entry& entry, const RunPlace& place, const Night& night, const Workspace& workspace) {
  OpRow row = empty_row(entry, place, night);
  Summary summary = summarize(workspace, false);
  summary.require_speed = entry.request.settings.require_speed;
  fill_row(row, summary);
  const std::vector<int> phases = workspace.delivering_phases();  // none, if its modes write no kernel
  if (is_accepted(row.status) && !phases.empty())
    row.cases = cases_hash(latest_verdict(workspace, phases.back()), workspace.job.phases[phases.back() - 1].direction);
  const RunNote note = place.note();
  row.hardware = note.hardware;
  if (note.night == night.number) {
    row.step = note.step;
    row.step_why = note.why;
  }
  return row;
}

void blame_row(OpRow& row, const std::exception& error) {
  set_status(row, dynamic_cast<const InputError*>(&error) != nullptr ? Standing::error : Standing::interrupted, false);
  // The engine's advice on how to go on is for a run on its own, and not for one in a batch.
  const auto* ours = dynamic_cast<const Error*>(&error);
  row.reason = head(ours != nullptr ? ours->cause() : error.what(), max_reason_bytes);
}

}  // namespace opsmith::batch
