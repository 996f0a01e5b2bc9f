#include <fmt/core.h>

#include <algorithm>

#include "cli/command.h"
#include "engine/plan.h"
#include "util/data/json.h"

namespace opsmith::cli {
namespace {

/// The mode in whose folder a workflow lies. In a checkout its library is not built there, so the loaded one is taken.
std::optional<Mode> mode_around(const fs::path& folder) {
  if (!fs::exists(folder / "plugin.yaml")) return std::nullopt;
  const Plugin plugin = load_plugin(PluginKind::mode, folder);
  Mode mode = read_mode(plugin);
  const Document library = plugin.manifest["library"];
  if (library && !fs::exists(folder / library.text()) && plugin_folders(PluginKind::mode).contains(plugin.name))
    mode.library_owner = find_plugin(PluginKind::mode, plugin.name);
  return mode;
}

Strings own_gate_names(const Mode& mode) {
  if (const Product* product = mode.product()) return product->gate_names();
  Strings names;
  for (const Document& gate : (*mode.manifest)["gates"].items()) names.push_back(gate["name"].text());
  if (!mode.library_owner) return names;
  for (const Gate& gate : mode.library_owner->contributions().gates) names.push_back(gate.name);
  return names;
}

/// A workflow may read the gates of any loaded mode. One that lies in a mode's folder has that mode's gates, briefs and
/// actions; any other may be given to any mode, and so may name the actions of all.
void check_against_plugins(const Workflow& workflow, const fs::path& file, const std::string& target) {
  const fs::path folder = fs::absolute(file).parent_path();
  const std::optional<Mode> owner = mode_around(folder);
  Strings gates = owner ? own_gate_names(*owner) : Strings{};
  ActionResults actions = owner ? owner->action_results() : core_actions();
  for (const std::string& name : keys_of(plugin_folders(PluginKind::mode))) {
    gates.append_range(gate_names(name, target));
    if (owner) continue;
    for (const auto& [action, results] : load_mode(name).action_results())
      std::ranges::copy(results, std::back_inserter(actions[action]));
  }
  std::ranges::sort(gates);
  gates.erase(std::ranges::unique(gates).begin(), gates.end());
  check_workflow(workflow, owner.value_or(Mode{.folder = folder}), gates, actions);
}

Exit check_workflow_file(const Arguments& arguments) {
  const fs::path file = arguments.text("FILE");
  const Workflow workflow = Workflow::load(file);
  check_against_plugins(workflow, file, arguments.text("--target", "cpu"));
  Strings states;
  for (const State& state : workflow.states()) states.push_back(state.name);
  arguments.print({{"name", workflow.name()}, {"ok", true}, {"start", workflow.start()}, {"states", states}},
                  fmt::format("{}: all {} states are reachable and have a fallback, every cycle is capped, and every "
                              "action, fact, gate, brief and backend exists\n",
                              file.string(), states.size()));
  return Exit::ok;
}

Exit graph_workflow_file(const Arguments& arguments) {
  const Workflow workflow = Workflow::load(arguments.text("FILE"));
  const std::string chart = mermaid(workflow);
  arguments.print({{"name", workflow.name()}, {"mermaid", chart}}, chart);
  return Exit::ok;
}

Exit list_workflow_facts(const Arguments& arguments) {
  Json facts = Json::array();
  std::vector<Strings> rows = {{"fact", "values", "meaning"}};
  for (const FactKind& kind : fact_kinds()) {
    const std::string name = kind.name.ends_with('.') ? kind.name + "NAME" : kind.name;
    const std::string type = Json(kind.fallback).type_name();
    facts.push_back({{"name", name}, {"type", type}, {"values", kind.values}, {"meaning", kind.meaning}});
    rows.push_back({name, kind.values.empty() ? type : join(kind.values, " "), kind.meaning});
  }
  arguments.print(facts, format_table(rows));
  return Exit::ok;
}

std::vector<Command> workflow_commands() {
  const Parameter file{"FILE", "FILE", "The workflow", Parameter::Arity::one, true};
  return {
      {"workflow", "Check and draw workflows", "opsmith workflow check workflows/port.yaml"},
      {"workflow check",
       "Prove that a workflow is whole and that it ends",
       "opsmith workflow check workflows/port.yaml",
       {file, {"--target", "NAME", "The target whose gates it may read; by default cpu"}},
       check_workflow_file},
      {"workflow graph",
       "Print a workflow as a Mermaid flowchart",
       "opsmith workflow graph workflows/optimize.yaml",
       {file},
       graph_workflow_file},
      {"workflow facts", "List the facts that conditions can read", "opsmith workflow facts", {}, list_workflow_facts}};
}

const Registration workflow_registration(workflow_commands);

}  // namespace
}  // namespace opsmith::cli
