#include <fmt/core.h>

#include "engine/plan.h"
#include "util/data/json.h"

namespace opsmith {
namespace {

Json planned_roles(const Job& job, const Workflow& workflow) {
  Json roles = Json::array();
  for (const State& state : workflow.states()) {
    if (state.kind != State::Kind::spawn) continue;
    const Spawn& spawn = state.spawn;
    roles.push_back({{"state", state.name},
                     {"role", spawn.role},
                     {"backend", spawn.backend.empty() ? job.roster.for_role(spawn.role).backend : spawn.backend},
                     {"width", spawn.width},
                     {"max_rounds", state.cap ? Json(state.cap->visits) : Json()}});
  }
  return roles;
}

std::string planned_phase_text(const Json& phase) {
  std::vector<Strings> rows = {{"  state", "role", "backend", "width", "rounds at most"}};
  for (const Json& role : phase["roles"]) {
    rows.push_back({"  " + role["state"].get<std::string>(), role["role"], role["backend"], role["width"].dump(),
                    role["max_rounds"].is_null() ? "" : role["max_rounds"].dump()});
  }
  return fmt::format("\n{}: {}\n  gates: {}\n{}", phase["name"].get<std::string>(),
                     phase["description"].get<std::string>(), join(phase["gates"].get<Strings>(), ", "),
                     format_table(rows));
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
  const Json json = plan;
  Strings limits;
  for (const auto& limit : json["budget"].items()) limits.push_back(limit.value().dump() + " " + limit.key());
  std::string text = fmt::format("{} on {}, lane {}\nWorkspace: {}{}\nBudget: {}\n", job.op, job.target, job.lane,
                                 plan.workspace.root.string(), plan.earlier_phases > 0 ? " (to be resumed)" : "",
                                 limits.empty() ? "only the workflows' caps" : join(limits, ", "));
  if (!job.archive.empty()) text += fmt::format("Archive: {}\n", job.archive);
  for (const Json& phase : json["phases"]) text += planned_phase_text(phase);
  return text;
}

}  // namespace opsmith
