#include "gates/registry.h"

#include <algorithm>

#include "gates/core_gates.h"
#include "gates/device_gates.h"
#include "gates/script_gate.h"
#include "mfu/audit.h"
#include "op/values.h"
#include "util/base/interrupt.h"

namespace opsmith {
namespace {

void add_plugin_gates(const Plugin& plugin, std::vector<Gate>& gates) {
  std::vector<Gate> added = plugin.contributions().gates;
  for (const Document& entry : plugin.manifest["gates"].items()) added.push_back(script_gate(plugin, entry));
  for (Gate& gate : added) {
    if (std::ranges::contains(gates, gate.name, &Gate::name))
      plugin.manifest["gates"].fail("there is already a gate named '" + gate.name + "'");
    gates.push_back(std::move(gate));
  }
}

Verdict apply_gate(const Gate& gate, const GateInput& input) {
  try {
    return gate.judge(input);
  } catch (const Interrupted&) {
    throw;
  } catch (const std::exception& error) {
    return Verdict::error("GATE_THREW", error.what());
  }
}

/// The inputs that a final verdict times are held back too.
bool is_secret(const TrialId& trial, const Evidence& evidence) {
  const bool is_timed = trial.kind == CaseKind::listed && trial.profile == normal_profile.name;
  return trial.kind == CaseKind::held_back || (is_timed && evidence.depth == Depth::full);
}

bool has_held_back_trial(const Evidence& evidence) {
  return std::ranges::any_of(evidence.trials,
                             [](const TrialEvidence& trial) { return trial.id.kind == CaseKind::held_back; });
}

}  // namespace

GateRegistry::GateRegistry(const std::string& mode, const std::string& target) : mode_(mode) {
  for (const auto& group : {artifact_gates(), run_gates(), {precision_gate()}, speed_gates(), source_gates()})
    gates_.append_range(group);
  const Plugin target_plugin = find_plugin(PluginKind::target, target);
  target_ = read_target(target_plugin);
  std::ranges::move(device_gates(target_), std::back_inserter(gates_));
  core_gates_ = gates_.size();
  add_plugin_gates(target_plugin, gates_);
  add_plugin_gates(find_plugin(PluginKind::mode, mode), gates_);
  for (const auto& language : target_.languages) {
    if (language.get() == &target_.own_language()) continue;
    std::vector<Gate> all = gates_;
    add_plugin_gates(find_plugin(PluginKind::language, language->name), all);
    language_gates_[language->name].assign(all.begin() + std::ssize(gates_), all.end());
  }
}

Verification GateRegistry::judge(const Operator& op, const FileTree& kernel, const Evidence& evidence) const {
  const Target target = suited_to(target_, kernel);
  const GateInput input{op, target, kernel, evidence};
  Verification result{.op = op.name,
                      .mode = mode_,
                      .target = target_.name,
                      .status = Status::pass,
                      .final = evidence.depth == Depth::full,
                      .provenance = evidence.provenance,
                      .lane = evidence.lane};
  if (evidence.source) result.source = evidence.source->origin;
  std::vector<Gate> gates = gates_;
  for (const Language* language : target.languages_of(kernel)) {
    if (const auto own = language_gates_.find(language->name); own != language_gates_.end())
      gates.append_range(own->second);
  }
  for (const Gate& gate : gates) {
    const Verdict& verdict = result.gates[gate.name] = apply_gate(gate, input);
    const bool only_slow = gate.speed_only && verdict.verdict == Verdict::Kind::fail;
    if (verdict.refuses()) result.status = std::max(result.status, only_slow ? Status::below_threshold : Status::fail);
    // A plugin's gate need not say which trial it tells of, so it may be any.
    const bool is_from_plugin = &gate >= gates.data() + core_gates_;
    if (verdict.trial ? is_secret(*verdict.trial, evidence)
                      : is_from_plugin && verdict.refuses() && has_held_back_trial(evidence))
      result.reveals_held_back = true;
  }
  if (evidence.build) result.open_choices = evidence.build->open_choices;
  // Code that is shown the sizes can pass them on in any part of a verdict: an error, a wrong value, even a time.
  if (result.final && std::ranges::any_of(target.languages_of(kernel), &Language::sees_sizes))
    result.reveals_held_back = true;
  result.determinism = {op.determinism, !result.gates.at("determinism").refuses(), is_bit_identical(evidence)};
  result.precision = precision_report(input);
  // Evidence that does not fit the operator has made these gates throw, and would do the same here.
  if (result.gates.at("performance").reason != "GATE_THREW" && result.gates.at("plausibility").reason != "GATE_THREW") {
    result.performance = performance_report(input);
    if (!target.emulated) result.mfu_ceiling = ceiling_report(op, evidence);
    if (evidence.hardware) mfu::warn_of_core_counts(input.kernel, *evidence.hardware, result.mfu_ceiling);
    result.source_ceiling = source_ceiling(input);
  }
  return result;
}

}  // namespace opsmith
