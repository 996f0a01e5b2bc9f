#include "engine/workspace/summary.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "util/data/enum_name.h"
#include "util/data/json.h"

namespace opsmith {

OPSMITH_DEFINE_JSON_ENUM(Standing, "NOT_STARTED", "RUNNING", "INTERRUPTED", "WAITING", "PASS", "BELOW_THRESHOLD",
                         "FAIL", "ERROR")
OPSMITH_DEFINE_JSON(AttemptSummary, id, parent, role, backend, verdict, summary, cost, score)
OPSMITH_DEFINE_JSON(PhaseSummary, name, mode, direction, status, state, stop, why, best, kernel, reverified,
                    archive_commit, archive_folder, attempts)
OPSMITH_DEFINE_JSON(Summary, format, op, target, workspace, status, state, question, choices, problem, spent, budget,
                    require_speed, phases)

namespace {

Standing standing_of_phase(const PhaseHistory& phase, bool running) {
  const bool has_ended = phase.accepted.has_value();
  if (!has_ended && running) return Standing::running;
  if (!has_ended) return phase.question ? Standing::waiting : Standing::interrupted;
  if (*phase.accepted && !phase.best) return Standing::pass;  // its mode delivers no kernel
  if (!*phase.accepted || !phase.delivered) return Standing::fail;
  return standing_of(phase.best_score().status);
}

/// A kernel that is too slow counts only if no later phase has delivered one of the same direction.
Standing standing_of_run(const std::vector<PhaseSummary>& phases, bool running) {
  std::map<Direction, Standing> latest;
  for (const PhaseSummary& phase : phases) {
    if (phase.status == Standing::not_started) return running ? Standing::running : Standing::interrupted;
    if (!is_accepted(phase.status)) return phase.status;
    if (phase.best) latest[phase.direction] = phase.status;
  }
  const bool slow = std::ranges::any_of(latest, [](const auto& entry) { return entry.second != Standing::pass; });
  return slow ? Standing::below_threshold : Standing::pass;
}

PhaseSummary summarize_phase(const Workspace& workspace, int number, bool running) {
  const PlannedPhase& plan = workspace.job.phases[number - 1];
  PhaseSummary summary{.name = workspace.phase_name(number), .mode = plan.mode, .direction = plan.direction};
  if (number > std::ssize(workspace.history.phases)) return summary;
  const PhaseHistory& phase = workspace.history.phases[number - 1];
  summary.status = standing_of_phase(phase, running);
  summary.state = phase.state;
  if (!phase.is_revoked()) summary.stop = phase.stop;
  summary.why = phase.withheld.empty() ? phase.stop_why : phase.withheld;
  summary.best = phase.best;
  if (phase.delivered) summary.kernel = workspace.phase_folder(number) / stored::kernel;
  if (phase.reverification) summary.reverified = phase.reverification->score;
  if (!phase.archive_commit.empty()) summary.archive_commit = phase.archive_commit;
  if (!phase.archive_folder.empty()) summary.archive_folder = phase.archive_folder;
  for (const auto& [id, attempt] : phase.attempts) {
    const Submission submission = attempt.submission.value_or(Submission{});
    summary.attempts.push_back({id, attempt.parent, attempt.assignment.role, submission.backend,
                                verdict_words(phase, attempt), submission.summary, attempt.cost, attempt.score});
  }
  return summary;
}

}  // namespace

std::optional<Score> PhaseSummary::best_score() const {
  if (!best || reverified) return reverified;
  return std::ranges::find(attempts, *best, &AttemptSummary::id)->score;
}

Exit Summary::exit() const {
  switch (status) {
    case Standing::pass: return Exit::ok;
    case Standing::below_threshold: return require_speed ? Exit::refused : Exit::ok;
    case Standing::fail: return Exit::refused;
    case Standing::waiting: return Exit::waiting;
    default: return Exit::surroundings;
  }
}

Summary summarize(const Workspace& workspace, bool running) {
  const Job& job = workspace.job;
  const History& history = workspace.history;
  Summary summary{.op = job.op,
                  .target = job.target,
                  .workspace = workspace.root,
                  .spent = history.spend,
                  .budget = job.budget,
                  .require_speed = job.require_speed};
  for (int number = 1; number <= std::ssize(job.phases); ++number)
    summary.phases.push_back(summarize_phase(workspace, number, running));
  summary.status = standing_of_run(summary.phases, running);
  if (!history.phases.empty()) summary.state = history.phases.back().state;
  if (!history.paused.empty()) summary.problem = history.paused;
  if (summary.status == Standing::waiting) {
    summary.question = history.phases.back().question->text;
    summary.choices = history.phases.back().question->choices;
  }
  return summary;
}

std::string verdict_words(const PhaseHistory& phase, const Attempt& attempt) {
  if (!attempt.score) return attempt.submission ? "not measured yet" : "unfinished";
  const Score& score = *attempt.score;
  if (score.same_as) return *score.same_as == 0 ? "same as the start" : fmt::format("same as {}", *score.same_as);
  const std::string status = enum_name(score.status);
  if (!score.correct()) return status + " " + join(score.reasons, " ");
  if (phase.best == attempt.id) return status + (phase.is_revoked() ? ", refused later" : ", best");
  return attempt.promoted || score.wins ? status : status + ", no gain";
}

std::string outcome_words(const PhaseHistory& phase, const Attempt& attempt) {
  std::string words = verdict_words(phase, attempt);
  if (!attempt.correct() || attempt.is_repeat()) return words;
  const Score& score = *attempt.score;
  if (score.us) words += ", " + format_microseconds(*score.us);
  if (score.speedup && score.against)
    words += fmt::format(", {:.2f}x the baseline ({})", *score.speedup, *score.against);
  if (score.gain) words += fmt::format(", {:.2f}x the speed of the best before it", *score.gain);
  if (score.gain > 1 && !score.wins && !attempt.promoted) words += " (not surely: the timings varied as much)";
  if (score.share_of_ceiling) words += fmt::format(", {:.0f}% of the ceiling", 100 * *score.share_of_ceiling);
  return words;
}

}  // namespace opsmith
