#include "gates/registry.h"

#include <algorithm>

#include "gates/core_gates.h"
#include "gates/device_gates.h"
#include "gates/script_gate.h"
#include "mfu/audit.h"
#include "util/base/interrupt.h"

namespace opsmith {
namespace {

void add_plugin_gates(const Plugin& plugin, std::vector<Gate>& gates) {
  std::vector<Gate> added = plugin.contributions().gates;
  for (const Document& entry : plugin.manifest["gates"].items()) added.push_back(script_gate(plugin, entry));
  for (Gate& gate : added) {
    if (std::ranges::count(gates, gate.name, &Gate::name) > 0)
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

/// Read from the messages themselves, so that it holds for every gate, a plugin's too.
bool names_held_back_case(const Evidence& evidence, const std::map<std::string, Verdict>& verdicts) {
  std::vector<TrialId> tried;
  tried.reserve(evidence.trials.size());
  for (const TrialEvidence& trial : evidence.trials) tried.push_back(trial.id);
  for (const auto& fault : {evidence.fault, evidence.sanitizer.value_or(SanitizerEvidence{}).fault}) {
    if (fault && fault->trial) tried.push_back(*fault->trial);
  }
  std::string said;
  for (const auto& [name, verdict] : verdicts) said += verdict.detail;
  return std::ranges::any_of(tried, [&](const TrialId& id) {
    return id.kind == CaseKind::held_back && said.find(id.describe()) != std::string::npos;
  });
}

}  // namespace

GateRegistry::GateRegistry(const std::string& mode, const std::string& target) : mode_(mode) {
  for (const auto& group : {artifact_gates(), run_gates(), {precision_gate()}, speed_gates(), source_gates()})
    gates_.insert(gates_.end(), group.begin(), group.end());
  const Plugin target_plugin = find_plugin(PluginKind::target, target);
  target_ = read_target(target_plugin);
  std::ranges::move(device_gates(target_), std::back_inserter(gates_));
  add_plugin_gates(target_plugin, gates_);
  add_plugin_gates(find_plugin(PluginKind::mode, mode), gates_);
}

Verification GateRegistry::judge(const Operator& op, const FileTree& kernel, const Evidence& evidence) const {
  const GateInput input{op, target_, kernel, evidence};
  Verification result{.op = op.name,
                      .mode = mode_,
                      .target = target_.name,
                      .status = Status::pass,
                      .final = evidence.depth == Depth::full,
                      .provenance = evidence.provenance,
                      .lane = evidence.lane};
  if (evidence.source) result.source = evidence.source->origin;
  for (const Gate& gate : gates_) {
    const Verdict& verdict = result.gates[gate.name] = apply_gate(gate, input);
    const bool only_slow = gate.speed_only && verdict.verdict == Verdict::Kind::fail;
    if (verdict.refuses()) result.status = std::max(result.status, only_slow ? Status::below_threshold : Status::fail);
  }
  result.reveals_held_back = names_held_back_case(evidence, result.gates);
  result.determinism = {op.determinism, !result.gates.at("determinism").refuses(), is_bit_identical(evidence)};
  result.precision = precision_report(input);
  // Evidence that does not fit the operator has made these gates throw, and would do the same here.
  if (result.gates.at("performance").reason != "GATE_THREW" && result.gates.at("plausibility").reason != "GATE_THREW") {
    result.performance = performance_report(input);
    if (!target_.emulated) result.mfu_ceiling = ceiling_report(op, evidence);
    if (evidence.hardware) mfu::warn_of_core_counts(input.kernel, *evidence.hardware, result.mfu_ceiling);
    result.source_ceiling = source_ceiling(input);
  }
  return result;
}

}  // namespace opsmith
