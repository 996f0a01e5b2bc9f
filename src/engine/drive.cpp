#include "engine/drive.h"

#include <fmt/core.h>

#include "engine/steps/perform.h"
#include "util/base/interrupt.h"
#include "util/base/log.h"

namespace opsmith {
namespace {

/// What the agents of the latest round said, then the workflow's question.
std::string question_for(const PhaseHistory& history, const State& state) {
  std::string text;
  for (const int id : history.latest_round()) {
    const Submission& said = *history.attempts.at(id).submission;
    if (!said.summary.empty()) text += fmt::format("Attempt {} ({}): {}\n", id, said.handoff, said.summary);
  }
  return text + state.question;
}

/// Runs a state that spawns or asks. False if it waits for a person.
bool get_answer(const Phase& phase, const State& state) {
  const PhaseHistory& history = phase.history();
  if (state.kind == State::Kind::spawn) return run_round(phase, state);
  if (history.choice.empty() && !history.question)
    phase.record({.event = Event::Kind::asked, .why = question_for(history, state), .choices = state.choices()});
  return !history.choice.empty();
}

void leave_state(const Phase& phase, const Workflow& workflow, const State& state, const std::string& result) {
  Facts facts = phase.history().facts();
  facts["op.class"] = phase.op.op_class;
  facts[std::string(result_fact)] = result;
  const std::optional<Route> route = workflow.route(state.name, facts);
  if (!route) throw InputError(state.where, "the journal's answer is not one of this state's choices");
  Event event{.event = Event::Kind::transition, .to_state = route->to, .why = route->why, .facts = route->facts};
  if (!route->stop.empty()) event.stop = route->stop;
  phase.record(event);
  log::debug("{} -> {}: {}", state.name, route->to, route->why);
  if (event.stop) phase.say("stopping: " + route->why);
}

bool has_delivered(const Phase& phase) {
  const Product* product = phase.mode.product();
  return product != nullptr ? product->is_delivered(phase) : phase.history().delivered.has_value();
}

/// Until the phase has ended or waits.
void drive_phase(const Phase& phase, const Workflow& workflow, bool prepared) {
  const PhaseHistory& history = phase.history();
  if (phase.op.sha256 != phase.workspace.job.op_sha256)
    throw InputError({phase.workspace.op_folder()}, "has changed since the run began");
  workflow.require_actions(phase.mode.action_results());  // the library may have changed since the workflow was copied
  while (workflow.state(history.state).kind != State::Kind::end) {
    throw_if_interrupted();
    const State& state = workflow.state(history.state);
    std::string result;
    if (state.kind == State::Kind::action) {
      result = perform_action(phase, state, prepared);
    } else if (!get_answer(phase, state)) {
      return;
    }
    leave_state(phase, workflow, state, result);
  }
  const bool accepted = workflow.state(history.state).accepts && has_delivered(phase);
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
