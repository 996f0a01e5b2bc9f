#include "workflow/facts.h"

namespace opsmith {

const std::vector<FactKind>& fact_kinds() {
  static const Strings statuses = {"none", "PASS", "BELOW_THRESHOLD", "FAIL"};
  static const std::vector<FactKind> kinds = {
      {"op.class", "", {}, "the class in op.yaml"},
      {"turn.outcome",
       "none",
       {"none", "finished", "failed", "timed_out", "exhausted", "over_budget"},
       "how the latest round's turn ended"},
      {"turn.backend", "", {}, "the backend that took that turn"},
      {"handoff.status", "done", {"done", "plateau", "blocked", "needs_decision"}, "what the latest agents said"},
      {"attempt.status", "none", statuses, "the verdict on the latest round's leading attempt"},
      {"attempt.correct", false, {}, "it passed every gate but those on speed"},
      {"attempt.changed", false, {}, "no earlier attempt of the phase has the same kernel"},
      {"attempt.improved", false, {}, "it became the best"},
      {"attempt.repeats", 0, {}, "earlier attempts that failed the same gates for the same reasons"},
      {std::string(gate_facts), "none", {"none", "pass", "fail", "skip", "error"}, "a gate's verdict on that attempt"},
      {"best.exists", false, {}, "the phase has a verified kernel"},
      {"best.status", "none", statuses, "its verdict"},
      {"best.untimed", false, {}, "its target takes no times, as under an emulator"},
      {"best.speedup", 0.0, {}, "its speed over the baseline's"},
      {"best.share_of_ceiling", 0.0, {}, "its lowest gap_to_achievable"},
      {"best.at_ceiling", false, {}, "mfu_ceiling.all_cases_done"},
      {"best.delivered", false, {}, "it passed finalize, and is in the phase's folder"},
      {"count.attempts", 0, {}, "attempts in this phase"},
      {"count.failed_rounds", 0, {}, "rounds in a row without a correct kernel"},
      {"count.idle_rounds", 0, {}, "rounds in a row without a new kernel"},
      {"count.stale_rounds", 0, {}, "rounds since the best last changed, leaving out the failed ones"},
      {std::string(visit_facts), 0, {}, "how often this phase has entered a state"},
      {std::string(result_fact), "", {}, "how a mode's own action ended, in the state that ran it"},
      {std::string(choice_fact), "", {}, "a person's answer, until the state that asked is left"},
  };
  return kinds;
}

const FactKind& fact_kind(const std::string& name) {
  Strings known;
  for (const FactKind& kind : fact_kinds()) {
    if (kind.name.ends_with('.') ? name.starts_with(kind.name) : name == kind.name) return kind;
    known.push_back(kind.name.ends_with('.') ? kind.name + name.substr(name.find('.') + 1) : kind.name);
  }
  throw InputError(unknown_name("fact", name, known));
}

Value fact_value(const Facts& facts, const std::string& name) {
  const auto found = facts.find(name);
  return found != facts.end() ? found->second : fact_kind(name).fallback;
}

}  // namespace opsmith
