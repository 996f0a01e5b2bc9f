#include <fmt/core.h>

#include <algorithm>

#include "cli/command.h"
#include "engine/plan.h"
#include "util/data/json.h"

namespace opsmith::cli {
namespace {

/// A workflow may read the gates of any loaded mode, and the gates and briefs of a plugin that it lies in.
void check_against_plugins(const Workflow& workflow, const fs::path& file, const std::string& target) {
  Mode owner{.folder = fs::absolute(file).parent_path()};
  Strings gates;
  for (const auto& [name, folder] : plugin_folders(PluginKind::mode))
    std::ranges::copy(gate_names(name, target), std::back_inserter(gates));
  if (fs::exists(owner.folder / "plugin.yaml")) {
    const Plugin plugin = load_plugin(PluginKind::mode, owner.folder);
    for (const Document& gate : plugin.manifest["gates"].items()) gates.push_back(gate["name"].text());
    for (const Gate& gate : plugin.contributions().gates) gates.push_back(gate.name);
  }
  std::ranges::sort(gates);
  gates.erase(std::ranges::unique(gates).begin(), gates.end());
  check_workflow(workflow, owner, gates);
}

Exit check_workflow_file(const Arguments& arguments) {
  const fs::path file = arguments.text("FILE");
  const Workflow workflow = Workflow::load(file);
  check_against_plugins(workflow, file, arguments.text("--target", "cpu"));
  Strings states;
  for (const State& state : workflow.states()) states.push_back(state.name);
  arguments.print({{"name", workflow.name()}, {"ok", true}, {"start", workflow.start()}, {"states", states}},
                  fmt::format("{}: all {} states are reachable and have a fallback, every cycle is capped, and every "
                              "fact, gate, brief and backend exists\n",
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
