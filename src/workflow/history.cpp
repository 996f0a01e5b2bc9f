#include "workflow/history.h"

#include <algorithm>

namespace opsmith {

namespace {

/// Far above any real turn, and low enough that no sum of them overflows.
constexpr int64_t max_tokens_of_a_turn = int64_t{1} << 48U;

void require_event(bool holds) {
  if (!holds) throw InputError("this event does not follow from those before it");
}

Attempt& attempt_of(PhaseHistory& phase, const Event& event) {
  require_event(event.attempt && phase.attempts.contains(*event.attempt));
  return phase.attempts.at(*event.attempt);
}

Round& current_round(PhaseHistory& phase) {
  require_event(!phase.rounds.empty());
  return phase.rounds.back();
}

void enter_state(PhaseHistory& phase, const Event& event) {
  phase.state = event.to_state;
  ++phase.visits[event.to_state];
  phase.question.reset();
  phase.choice.clear();
  if (!phase.rounds.empty()) phase.rounds.back().open = false;
  if (event.stop) {
    phase.stop = *event.stop;
    phase.stop_why = event.why;
  }
}

void reopen_phase(PhaseHistory& phase, const Event& event) {
  phase.state = event.to_state;
  Round& round = current_round(phase);
  round.open = true;
  round.over_budget = false;
  phase.accepted.reset();
  phase.stop.clear();
  phase.stop_why.clear();
}

void start_attempt(PhaseHistory& phase, const Event& event) {
  require_event(event.attempt && event.assignment && !phase.attempts.contains(*event.attempt));
  require_event(!event.parent ||
                (phase.attempts.contains(*event.parent) && phase.attempts.at(*event.parent).submission));
  phase.attempts[*event.attempt] = {
      .id = *event.attempt, .parent = event.parent, .assignment = *event.assignment, .submission = event.submission};
  if (*event.attempt == 0) return;
  current_round(phase).attempts.push_back(*event.attempt);
  ++current_round(phase).slots;
}

void withdraw_attempt(PhaseHistory& phase, const Event& event) {
  const int id = attempt_of(phase, event).id;
  require_event(!attempt_of(phase, event).submission && std::erase(current_round(phase).attempts, id) == 1);
  phase.attempts.erase(id);
  phase.question.reset();
}

void finish_turn(PhaseHistory& phase, const Event& event, Spend& spend) {
  require_event(event.submission.has_value());
  attempt_of(phase, event).submission = event.submission;
  phase.question.reset();
  if (!current_round(phase).free) ++spend.spawns;
}

void promote_attempt(PhaseHistory& phase, const Event& event) {
  Attempt& attempt = attempt_of(phase, event);
  require_event(attempt.correct());
  attempt.promoted = true;
  phase.best = attempt.id;
  phase.reverification.reset();
}

void score_attempt(PhaseHistory& phase, const Event& event) {
  Attempt& attempt = attempt_of(phase, event);
  require_event(event.score && attempt.submission && !attempt.promoted);
  attempt.score = event.score;
  phase.note.clear();
}

void deliver_attempt(PhaseHistory& phase, const Event& event) {
  const Attempt& attempt = attempt_of(phase, event);
  require_event(attempt.promoted && !phase.is_revoked());
  phase.delivered = phase.written = attempt.id;
  phase.withheld.clear();
}

void charge(const Cost& cost, Cost& attempt, Spend& spend) {
  for (const int64_t tokens : {cost.input_tokens, cost.output_tokens})
    require_event(tokens >= 0 && tokens < max_tokens_of_a_turn);
  attempt += cost;
  attempt.seconds += cost.seconds;
  spend += cost;
}

}  // namespace

void PhaseHistory::reverify(Reverification latest, const std::string& why) {
  reverification = std::move(latest);
  if (!is_revoked()) return;
  delivered.reset();
  withheld = why;
}

void History::apply(const Event& event) {
  using enum Event::Kind;
  if (event.event == phase_started) {
    require_event(event.phase == std::ssize(phases) + 1);
    phases.push_back({.number = event.phase});
  }
  require_event(event.phase >= 1 && event.phase <= std::ssize(phases));
  PhaseHistory& phase = phases[event.phase - 1];
  spend.hours = std::max(spend.hours, event.elapsed / seconds_per_hour);
  if (event.cost) charge(*event.cost, attempt_of(phase, event).cost, spend);
  if (event.score) revealed_cases = std::max(revealed_cases, event.score->revealed_cases);
  this->paused = event.event == Event::Kind::paused ? event.why : "";
  switch (event.event) {
    case phase_started:
    case transition: enter_state(phase, event); break;
    case round_started: phase.rounds.push_back({.state = phase.state, .free = event.free.value_or(false)}); break;
    case attempt_started: start_attempt(phase, event); break;
    case agent_waiting:
    case asked: phase.question = {event.why, event.choices.value_or(Strings{})}; break;
    case agent_finished: finish_turn(phase, event, spend); break;
    case attempt_withdrawn: withdraw_attempt(phase, event); break;
    case over_budget: current_round(phase).over_budget = true; break;
    case measured: score_attempt(phase, event); break;
    case promoted: promote_attempt(phase, event); break;
    case decided:
      phase.question.reset();
      phase.choice = event.choice.value_or("");
      phase.note = event.why;
      break;
    case delivered: deliver_attempt(phase, event); break;
    case withheld:
      phase.delivered.reset();
      phase.withheld = event.why;
      break;
    case reverified:
      require_event(event.score && phase.best && phase.best == event.attempt);
      phase.reverify({++phase.reverifications, *event.score}, event.why);
      break;
    case archived:
      phase.archive_commit = event.commit.value_or("");
      phase.archive_folder = event.folder.value_or("");
      break;
    case phase_ended: phase.accepted = event.accepted.value_or(false); break;
    case reopened: reopen_phase(phase, event); break;
    case Event::Kind::paused:
    case resumed: break;
  }
}

}  // namespace opsmith
