#include "batch/plan/op_row.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/steps/search.h"
#include "util/base/hash.h"
#include "util/data/json.h"
#include "workflow/journal.h"

namespace opsmith::batch {
namespace {

constexpr size_t max_reason_bytes = 1500;

void set_status(OpRow& row, Outcome status, bool require_speed) {
  row.status = status;
  row.passed = status == Outcome::pass || (status == Outcome::below_threshold && !require_speed);
}

std::string why_refused(const Summary& summary) {
  const auto phase = std::ranges::find(summary.phases, Standing::fail, &PhaseSummary::status);
  const std::string why = phase->name + ": " + phase->why;
  return phase->attempts.empty() ? why : why + "; the last attempt: " + phase->attempts.back().verdict;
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
  row.share_of_ceiling = score.share_of_ceiling;
}

std::string cases_hash(const Verification& verdict, Direction direction) {
  Strings parts{dump_json(direction)};
  for (const PerformanceCase& timed : verdict.performance.cases)
    parts.push_back(fmt::format("{} {} {}", timed.name, timed.flops, timed.bytes));
  return sha256_of_parts(parts).substr(0, 12);
}

/// A verdict that was taken afresh overrules the journal's.
void apply_deliveries(OpRow& row, const Workspace& workspace, bool require_speed) {
  const std::vector<Delivery> all = deliveries(workspace);
  if (all.empty()) return;  // a mode need not write a kernel
  const Delivery& last = all.back();
  set_speeds(row, score_of(last.verdict));
  row.cases = cases_hash(last.verdict, workspace.job.phases[last.phase - 1].direction);
  const Delivery& worst = *std::ranges::max_element(all, {}, [](const Delivery& one) { return one.verdict.status; });
  const Status status = worst.verdict.status;
  set_status(row, Json(status).get<Outcome>(), require_speed);
  row.reason = reason_of({.status = status == Status::pass ? Standing::pass : Standing::below_threshold});
  if (!worst.verdict.correct()) {
    row.reason = fmt::format("the delivered kernel now gets {}; see {}", join(score_of(worst.verdict).reasons, " "),
                             worst.file.lexically_relative(workspace.root).string());
  }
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
  set_status(row, Json(summary.status).get<Outcome>(), summary.require_speed);
  row.reason = head(reason_of(summary), max_reason_bytes);
  row.spawns = summary.spent.spawns;
  row.dollars = summary.spent.dollars;
  row.seconds = summary.spent.hours * 3600;
  for (const PhaseSummary& phase : summary.phases) {
    if (phase.best) set_speeds(row, *std::ranges::find(phase.attempts, *phase.best, &AttemptSummary::id)->score);
  }
}

fs::path reverified_folder(const Workspace& workspace, int phase) {
  return workspace.phase_folder(phase) / "reverified";
}

std::vector<Delivery> deliveries(const Workspace& workspace) {
  std::vector<Delivery> all;
  const auto direction = [&](int phase) { return workspace.job.phases[phase - 1].direction; };
  for (const PhaseHistory& phase : workspace.history.phases) {
    if (!phase.delivered) continue;
    std::erase_if(all, [&](const Delivery& earlier) { return direction(earlier.phase) == direction(phase.number); });
    all.push_back({phase.number});
  }
  for (Delivery& delivery : all) {
    const PhaseHistory& phase = workspace.history.phases[delivery.phase - 1];
    delivery.file = reverified_folder(workspace, delivery.phase) / stored::verification;
    if (fs::exists(delivery.file)) delivery.verdict = read_verification(delivery.file);
    if (delivery.verdict.provenance.source_sha256 == phase.attempts.at(*phase.delivered).submission->source_sha256)
      continue;
    delivery.file = workspace.phase_folder(delivery.phase) / stored::verification;
    delivery.verdict = read_verification(delivery.file);
  }
  return all;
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
  fill_row(row, summarize(workspace, false));
  if (row.status == Outcome::pass || row.status == Outcome::below_threshold)
    apply_deliveries(row, workspace, entry.request.settings.require_speed);
  const RunNote note = place.note();
  row.hardware = note.hardware;
  if (note.night == night.number) {
    row.step = note.step;
    row.step_why = note.why;
  }
  return row;
}

void blame_row(OpRow& row, const std::exception& error) {
  set_status(row, dynamic_cast<const InputError*>(&error) != nullptr ? Outcome::error : Outcome::interrupted, false);
  // The engine's advice is for a run on its own.
  Strings lines = split(error.what(), '\n');
  std::erase_if(lines, [](const std::string& line) { return matches_any({"  while *Nothing is lost*"}, line); });
  row.reason = head(join(lines, "\n"), max_reason_bytes);
}

}  // namespace opsmith::batch
