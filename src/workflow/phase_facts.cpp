// Facts about attempts come from the latest round alone, so nothing older can satisfy a condition.

#include <algorithm>
#include <ranges>
#include <tuple>

#include "util/data/enum_name.h"
#include "workflow/history.h"

namespace opsmith {
namespace {

/// The rounds in which agents worked, the latest first.
std::vector<const Round*> agents_rounds(const PhaseHistory& phase) {
  std::vector<const Round*> rounds;
  for (const Round& round : std::views::reverse(phase.rounds)) {
    if (!round.free && !round.attempts.empty()) rounds.push_back(&round);
  }
  return rounds;
}

/// The handoff that speaks for a round. One `needs_decision` is enough, while `plateau` and `blocked` count only if no
/// candidate said `done`. A candidate that changed nothing and left no handoff is left out.
std::string joint_handoff(const PhaseHistory& phase, const Round& round) {
  Strings said;
  for (const int id : round.attempts) {
    const Attempt& attempt = phase.attempts.at(id);
    if (attempt.submission && !(attempt.is_repeat() && attempt.submission->handoff == "done"))
      said.push_back(attempt.submission->handoff);
  }
  for (const char* status : {"needs_decision", "done", "plateau", "blocked"}) {
    if (std::ranges::contains(said, status)) return status;
  }
  return "done";
}

bool has_failed(const PhaseHistory& phase, const Round& round) {
  const Attempt& leader = *phase.leader(round);
  return leader.score && !leader.correct();
}

int count_repeats(const PhaseHistory& phase, const Attempt& latest) {
  if (latest.correct()) return 0;
  return static_cast<int>(std::ranges::count_if(phase.attempts, [&](const auto& entry) {
    const Attempt& other = entry.second;
    return other.id < latest.id && other.score && other.score->reasons == latest.score->reasons;
  }));
}

void add_round_facts(const PhaseHistory& phase, const Round& round, Facts& facts) {
  const Attempt* leader = phase.leader(round);
  if (leader == nullptr) {
    const bool all_were_withdrawn = round.slots > 0;
    facts["turn.outcome"] = all_were_withdrawn ? "exhausted" : "none";
    if (round.over_budget) facts["turn.outcome"] = "over_budget";
    return;
  }
  if (leader->submission) {
    facts["turn.outcome"] = leader->submission->outcome;
    facts["turn.backend"] = leader->submission->backend;
  }
  if (!leader->score) return;
  facts["attempt.status"] = enum_name(leader->score->status);
  facts["attempt.correct"] = leader->correct();
  facts["attempt.changed"] = !leader->is_repeat();
  facts["attempt.improved"] = leader->promoted;
  facts["attempt.repeats"] = count_repeats(phase, *leader);
  for (const auto& [gate, verdict] : leader->score->gates) facts[std::string(gate_facts) + gate] = enum_name(verdict);
}

void add_best_facts(const PhaseHistory& phase, const Score& best, Facts& facts) {
  facts["best.exists"] = true;
  facts["best.status"] = enum_name(best.status);
  facts["best.untimed"] = best.gates.contains("performance") && best.gates.at("performance") == Verdict::Kind::skip;
  facts["best.speedup"] = best.speedup.value_or(0);
  facts["best.share_of_ceiling"] = best.share_of_ceiling.value_or(0);
  facts["best.at_ceiling"] = best.at_ceiling;
  facts["best.delivered"] = phase.delivered == phase.best;
}

void add_counts(const PhaseHistory& phase, const std::vector<const Round*>& rounds, Facts& facts) {
  const auto in_a_row = [&](const auto& holds) {
    return int64_t{std::ranges::find_if_not(rounds, holds) - rounds.begin()};
  };
  facts["count.attempts"] = static_cast<int64_t>(phase.attempts.size() - phase.attempts.count(0));
  facts["count.failed_rounds"] = in_a_row([&](const Round* round) { return has_failed(phase, *round); });
  facts["count.idle_rounds"] = in_a_row([&](const Round* round) { return phase.leader(*round)->is_repeat(); });
  facts["count.stale_rounds"] = int64_t{std::ranges::count_if(rounds, [&](const Round* round) {
    return phase.best && round->attempts.front() > *phase.best && !has_failed(phase, *round);
  })};
}

}  // namespace

const Attempt* PhaseHistory::leader(const Round& round) const {
  const auto found = std::ranges::max_element(round.attempts, {}, [&](int id) {
    const Attempt& attempt = attempts.at(id);
    const double gain = attempt.correct() ? attempt.score->gain.value_or(0) : 0;
    return std::tuple(attempt.promoted, !attempt.is_repeat(), attempt.correct(), attempt.has_kernel(), gain);
  });
  return found == round.attempts.end() ? nullptr : &attempts.at(*found);
}

Facts PhaseHistory::facts() const {
  Facts facts;
  const std::vector<const Round*> worked = agents_rounds(*this);
  if (!rounds.empty()) add_round_facts(*this, rounds.back(), facts);
  if (!worked.empty()) facts["handoff.status"] = joint_handoff(*this, *worked.front());
  if (best) add_best_facts(*this, best_score(), facts);
  add_counts(*this, worked, facts);
  for (const auto& [name, count] : visits) facts[std::string(visit_facts) + name] = count;
  facts[std::string(choice_fact)] = choice;
  return facts;
}

}  // namespace opsmith
