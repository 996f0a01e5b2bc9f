#include "workflow/history.h"

#include <algorithm>

#include "util/data/json.h"

namespace opsmith {

OPSMITH_DEFINE_JSON(Spend, spawns, dollars, hours, input_tokens, output_tokens)

namespace {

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
}

void charge(const Cost& cost, Cost& attempt, Spend& spend) {
  for (const int64_t tokens : {cost.input_tokens, cost.output_tokens})
    require_event(tokens >= 0 && tokens < int64_t{1} << 48U);
  attempt.input_tokens += cost.input_tokens;
  attempt.output_tokens += cost.output_tokens;
  attempt.dollars += cost.dollars;
  attempt.seconds += cost.seconds;
  spend.input_tokens += cost.input_tokens;
  spend.output_tokens += cost.output_tokens;
  spend.dollars += cost.dollars;
}

}  // namespace

void History::apply(const Event& event) {
  using enum Event::Kind;
  if (event.event == phase_started) {
    require_event(event.phase == std::ssize(phases) + 1);
    phases.push_back({.number = event.phase});
  }
  require_event(event.phase >= 1 && event.phase <= std::ssize(phases));
  PhaseHistory& phase = phases[event.phase - 1];
  spend.hours = std::max(spend.hours, event.elapsed / 3600);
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
    case measured:
      require_event(event.score && attempt_of(phase, event).submission && !attempt_of(phase, event).promoted);
      attempt_of(phase, event).score = event.score;
      phase.note.clear();
      break;
    case promoted: promote_attempt(phase, event); break;
    case decided:
      phase.question.reset();
      phase.choice = event.choice.value_or("");
      phase.note = event.why;
      break;
    case delivered:
      require_event(attempt_of(phase, event).promoted);
      phase.delivered = phase.written = attempt_of(phase, event).id;
      phase.withheld.clear();
      break;
    case withheld:
      phase.delivered.reset();
      phase.withheld = event.why;
      break;
    case archived: phase.archive_commit = event.commit.value_or(""); break;
    case phase_ended: phase.accepted = event.accepted.value_or(false); break;
    case reopened: reopen_phase(phase, event); break;
    case Event::Kind::paused:
    case resumed: break;
  }
}

}  // namespace opsmith
