#include "engine/drive.h"

#include <fmt/core.h>

#include "engine/steps/lessons.h"
#include "engine/steps/phase.h"
#include "engine/steps/study.h"
#include "util/base/interrupt.h"
#include "util/base/log.h"

namespace opsmith {
namespace {

void perform(const Phase& phase, Action action, bool prepared) {
  if (phase.study()) return perform_study(phase, action);
  switch (action) {
    case Action::route: break;
    case Action::reference:
      if (!prepared) phase.measure(phase.preparation());
      break;
    case Action::baseline: measure_start(phase); break;
    case Action::measure:
      measure_round(phase);
      learn_from_round(phase);
      break;
    case Action::finalize: deliver_best(phase); break;
    case Action::archive: archive_delivery(phase); break;
  }
}

/// What the agents of the latest round said, then the workflow's question.
std::string question_for(const PhaseHistory& history, const State& state) {
  std::string text;
  for (const int id : history.rounds.empty() ? std::vector<int>{} : history.rounds.back().attempts) {
    const Submission& said = *history.attempts.at(id).submission;
    if (!said.summary.empty()) text += fmt::format("Attempt {} ({}): {}\n", id, said.handoff, said.summary);
  }
  return text + state.question;
}

/// False if the state waits for a person.
bool do_state(const Phase& phase, const State& state, bool prepared) {
  const PhaseHistory& history = phase.history();
  if (state.kind == State::Kind::spawn) return run_round(phase, state);
  if (state.kind == State::Kind::action) {
    perform(phase, state.action, prepared);
    return true;
  }
  if (history.choice.empty() && !history.question)
    phase.record({.event = Event::Kind::asked, .why = question_for(history, state), .choices = state.choices()});
  return !history.choice.empty();
}

void leave_state(const Phase& phase, const Workflow& workflow, const State& state) {
  Facts facts = phase.history().facts();
  facts["op.class"] = phase.op.op_class;
  const std::optional<Route> route = workflow.route(state.name, facts);
  if (!route) throw InputError(state.where, "the journal's answer is not one of this state's choices");
  Event event{.event = Event::Kind::transition, .to_state = route->to, .why = route->why, .facts = route->facts};
  if (!route->stop.empty()) event.stop = route->stop;
  phase.record(event);
  log::debug("{} -> {}: {}", state.name, route->to, route->why);
  if (event.stop) phase.say("stopping: " + route->why);
}

/// Until the phase has ended or waits.
void drive_phase(const Phase& phase, const Workflow& workflow, bool prepared) {
  const PhaseHistory& history = phase.history();
  if (phase.op.sha256 != phase.workspace.job.op_sha256)
    throw InputError({phase.workspace.op_folder()}, "has changed since the run began");
  while (workflow.state(history.state).kind != State::Kind::end) {
    throw_if_interrupted();
    const State& state = workflow.state(history.state);
    if (!do_state(phase, state, prepared)) return;
    leave_state(phase, workflow, state);
  }
  const bool accepted = workflow.state(history.state).accepts && (history.delivered || has_delivered_lessons(phase));
  phase.record({.event = Event::Kind::phase_ended, .why = accepted ? "accepted" : "refused", .accepted = accepted});
}

}  // namespace

std::optional<std::string> state_to_reopen(const Workspace& workspace) {
  if (workspace.history.phases.empty()) return std::nullopt;
  const PhaseHistory& last = workspace.history.phases.back();
  if (!last.accepted || last.rounds.empty()) return std::nullopt;
  const Round& round = last.rounds.back();
  const bool was_stopped = round.over_budget && round.attempts.empty();
  if (!was_stopped || workspace.job.budget.reached(workspace.history.spend, round.free)) return std::nullopt;
  return round.state;
}

void drive(Recorder& recorder, const std::set<Direction>& prepared) {
  const Workspace& workspace = recorder.workspace();
  const std::vector<PhaseHistory>& phases = workspace.history.phases;
  if (const auto state = state_to_reopen(workspace))
    recorder.record({.event = Event::Kind::reopened, .to_state = *state, .why = "the budget was raised"});
  for (int number = 1; number <= std::ssize(workspace.job.phases); ++number) {
    const bool started = number <= std::ssize(phases);
    if (!started || !phases[number - 1].accepted) {
      const Workflow workflow = workspace.workflow(number);
      const PlannedPhase& plan = workspace.job.phases[number - 1];
      if (!started) {
        recorder.record({.event = Event::Kind::phase_started,
                         .phase = number,
                         .to_state = workflow.start(),
                         .why = "the mode " + plan.mode + " begins"});
      }
      drive_phase(Phase(recorder, number), workflow, prepared.contains(plan.direction));
    }
    if (!phases[number - 1].accepted.value_or(false)) return;
  }
}

}  // namespace opsmith
