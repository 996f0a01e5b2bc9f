#include "workflow/event.h"

#include <algorithm>

#include "util/data/json.h"

namespace opsmith {

OPSMITH_DEFINE_JSON(Assignment, role, approach)
OPSMITH_DEFINE_JSON(Submission, backend, outcome, handoff, summary, source_sha256, refusal)
OPSMITH_DEFINE_JSON(Score, status, final, gates, reasons, us, speedup, share_of_ceiling, at_ceiling, gain, wins,
                    rechecked, same_as, revealed_cases, evidence_sha256, against, unsure, retakes)
OPSMITH_DEFINE_JSON_ENUM(Event::Kind, "phase_started", "transition", "round_started", "attempt_started",
                         "agent_waiting", "agent_finished", "attempt_withdrawn", "over_budget", "measured", "promoted",
                         "asked", "decided", "delivered", "withheld", "reverified", "archived", "phase_ended",
                         "reopened", "paused", "resumed")
OPSMITH_DEFINE_JSON(Event, format, ts, event, phase, from_state, to_state, why, elapsed, facts, stop, attempt, parent,
                    assignment, submission, cost, score, free, choices, choice, commit, folder, accepted)

namespace {

bool may_be_the_machines_fault(const std::string& reason) {
  return reason == "BUILD_TIMEOUT" || reason == "GATE_THREW";
}

Strings reasons_for_refusal(const Verification& verification) {
  Strings causes;
  Strings consequences;  // after a failed build the other gates only lack evidence, which says nothing more
  for (const auto& [gate, verdict] : verification.gates) {
    if (!verdict.refuses()) continue;
    const bool is_cause = verdict.verdict == Verdict::Kind::fail || may_be_the_machines_fault(verdict.reason);
    Strings& list = is_cause ? causes : consequences;
    if (!std::ranges::contains(list, verdict.reason)) list.push_back(verdict.reason);
  }
  return causes.empty() ? consequences : causes;
}

}  // namespace

bool Score::is_inconclusive() const { return std::ranges::any_of(reasons, may_be_the_machines_fault); }

Score score_of(const Verification& verification) {
  const PerformanceReport& performance = verification.performance;
  Score score{.status = verification.status,
              .final = verification.final,
              .reasons = reasons_for_refusal(verification),
              .us = performance.us,
              .speedup = performance.ratio,
              .share_of_ceiling = verification.share_of_ceiling(),
              .at_ceiling = verification.mfu_ceiling.all_cases_done};
  if (score.speedup) score.against = performance.against();
  if (performance.versus_rival) score.gain = performance.versus_rival->ratio;
  for (const auto& [gate, verdict] : verification.gates) score.gates[gate] = verdict.verdict;
  return score;
}

}  // namespace opsmith
