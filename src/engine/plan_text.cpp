#include <fmt/core.h>

#include "engine/plan.h"
#include "util/data/json.h"

namespace opsmith {
namespace {

/// A state in which agents work, and who takes it.
struct PlannedRole {
  std::string state;
  std::string role;
  std::string backend;
  int width = 1;
  std::optional<int> max_rounds;
};

void to_json(Json& json, const PlannedRole& role) {
  json = {{"state", role.state},
          {"role", role.role},
          {"backend", role.backend},
          {"width", role.width},
          {"max_rounds", role.max_rounds ? Json(*role.max_rounds) : Json()}};
}

std::vector<PlannedRole> planned_roles(const Job& job, const Workflow& workflow) {
  std::vector<PlannedRole> roles;
  for (const State& state : workflow.states()) {
    if (state.kind != State::Kind::spawn) continue;
    const Spawn& spawn = state.spawn;
    roles.push_back({.state = state.name,
                     .role = spawn.role,
                     .backend = spawn.backend.empty() ? job.roster.for_role(spawn.role).backend : spawn.backend,
                     .width = spawn.width,
                     .max_rounds = state.cap ? std::optional(state.cap->visits) : std::nullopt});
  }
  return roles;
}

std::string planned_phase_text(const Workspace& workspace, const NewPhase& phase) {
  std::vector<Strings> rows = {{"  state", "role", "backend", "width", "rounds at most"}};
  for (const PlannedRole& role : planned_roles(workspace.job, phase.workflow)) {
    rows.push_back({"  " + role.state, role.role, role.backend, std::to_string(role.width),
                    role.max_rounds ? std::to_string(*role.max_rounds) : ""});
  }
  return fmt::format("\n{}: {}\n  gates: {}\n{}", workspace.phase_name(phase.number), phase.mode.description,
                     join(gate_names(phase.mode.name, workspace.job.target), ", "), format_table(rows));
}

std::string budget_words(const Budget& budget) {
  Strings limits;
  if (budget.spawns) limits.push_back(fmt::format("{} spawns", *budget.spawns));
  if (budget.dollars) limits.push_back(fmt::format("{} dollars", *budget.dollars));
  if (budget.hours) limits.push_back(fmt::format("{} hours", *budget.hours));
  return limits.empty() ? "only the workflows' caps" : join(limits, ", ");
}

}  // namespace

void to_json(Json& json, const Plan& plan) {
  const Job& job = plan.workspace.job;
  json = {{"format", 1},
          {"op", job.op},
          {"target", job.target},
          {"lane", job.lane},
          {"workspace", plan.workspace.root.string()},
          {"resumes", plan.earlier_phases > 0},
          {"archive", job.archive},
          {"budget", job.budget},
          {"phases", Json::array()}};
  for (const NewPhase& phase : plan.phases) {
    json["phases"].push_back({{"name", plan.workspace.phase_name(phase.number)},
                              {"mode", phase.mode.name},
                              {"description", phase.mode.description},
                              {"direction", job.phases[phase.number - 1].direction},
                              {"workflow", phase.workflow.name()},
                              {"gates", gate_names(phase.mode.name, job.target)},
                              {"roles", planned_roles(job, phase.workflow)}});
  }
}

std::string describe(const Plan& plan) {
  const Job& job = plan.workspace.job;
  std::string text = fmt::format("{} on {}, lane {}\nWorkspace: {}{}\nBudget: {}\n", job.op, job.target, job.lane,
                                 plan.workspace.root.string(), plan.earlier_phases > 0 ? " (to be resumed)" : "",
                                 budget_words(job.budget));
  if (!job.archive.empty()) text += fmt::format("Archive: {}\n", job.archive);
  for (const NewPhase& phase : plan.phases) text += planned_phase_text(plan.workspace, phase);
  return text;
}

}  // namespace opsmith
