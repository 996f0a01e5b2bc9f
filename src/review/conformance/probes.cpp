#include "review/conformance/probes.h"

#include <fmt/core.h>

#include "agent/program/policy.h"
#include "knowledge/copies.h"
#include "knowledge/scan.h"
#include "measure/truth/plan.h"
#include "util/data/enum_name.h"
#include "util/data/json.h"

namespace opsmith::review {
namespace {

Facts amended(const Facts& base, Facts changes) {
  changes.insert(base.begin(), base.end());
  return changes;
}

std::map<std::string, Facts> situations() {
  const Facts turn{{"turn.outcome", "finished"}, {"attempt.changed", true}, {"count.attempts", 1}};
  const Facts wrong = amended(turn, {{"attempt.status", "FAIL"}, {"count.failed_rounds", 1}});
  const Facts best{{"best.exists", true}, {"best.status", "PASS"}, {"best.delivered", true}, {"best.speedup", 2.0}};
  const Facts right =
      amended(amended(turn, best), {{"attempt.status", "PASS"}, {"attempt.correct", true}, {"attempt.improved", true}});
  const Facts slow = amended(right, {{"attempt.status", "BELOW_THRESHOLD"},
                                     {"best.status", "BELOW_THRESHOLD"},
                                     {"best.speedup", 0.5},
                                     {"gate.performance", "fail"}});
  const Facts plateau = amended(slow, {{"handoff.status", "plateau"}, {"attempt.changed", false}});
  return {
      {"passes", right},
      {"passes_at_ceiling", amended(right, {{"best.at_ceiling", true}, {"best.share_of_ceiling", 1.0}})},
      {"refused_at_finalize", amended(right, {{"best.delivered", false}, {"best.at_ceiling", true}})},
      {"slow", slow},
      {"plateau", plateau},
      {"fused_plateau", amended(plateau, {{"op.class", "fused"}})},
      {"build_fails", amended(wrong, {{"gate.build", "fail"}})},
      {"precision_fails", amended(wrong, {{"gate.precision", "fail"}})},
      {"precision_throws", amended(wrong, {{"gate.precision", "error"}})},
      {"determinism_fails", amended(wrong, {{"gate.determinism", "fail"}})},
      {"wrong_after_a_good_one", amended(amended(wrong, best), {{"gate.precision", "fail"}})},
      {"three_failures", amended(wrong, {{"count.failed_rounds", 3}})},
      {"same_failure_again", amended(wrong, {{"count.failed_rounds", 9}, {"attempt.repeats", 8}})},
      {"nothing_new", amended(wrong, {{"attempt.changed", false}, {"count.idle_rounds", 3}})},
      {"blocked", amended(wrong, {{"handoff.status", "blocked"}})},
      {"needs_decision", amended(wrong, {{"handoff.status", "needs_decision"}})},
      {"over_budget", amended(wrong, {{"turn.outcome", "over_budget"}})},
      {"exhausted", amended(wrong, {{"turn.outcome", "exhausted"}})},
  };
}

/// The states up to the next agent, question or end. Every cycle is capped, so this ends.
std::string follow(const Workflow& workflow, const State& first, Facts facts) {
  Strings path;
  const State* state = &first;
  do {
    const std::string visits = std::string(visit_facts) + state->name;
    facts[visits] = fact_value(facts, visits).integer() + 1;
    const auto route = workflow.route(state->name, facts);
    if (!route) break;
    facts.erase(std::string(result_fact));
    state = &workflow.state(path.emplace_back(route->to));
  } while (state->kind == State::Kind::action);
  return join(path, " > ") + std::string(state->accepts ? words::accepts : "");
}

}  // namespace

void probe_gates(const std::string& mode, const GateRegistry& registry, SnapshotWriter& snapshot) {
  const Target& target = registry.target();
  for (const Gate& gate : registry.gates()) {
    const std::string key = join({mode, target.name, gate.name}, "/");
    snapshot.add(Section::gates, key, std::string(gate.speed_only ? words::speed_only : words::refuses));
    for (const Threshold& threshold : gate.thresholds) {
      const auto bound = threshold.looser == Threshold::Looser::when_higher ? words::at_most : words::at_least;
      snapshot.add(Section::thresholds, key + "/" + threshold.name, fmt::format("{}{}", bound, threshold.value));
    }
  }
  for (const std::string& pattern : target.own_language().allowed_symbols)
    snapshot.add(Section::symbols, target.name + "/" + pattern, "allowed");
}

void probe_scan(SnapshotWriter& snapshot) {
  for (const auto& [name, value] :
       {std::pair{"copied_tokens", kb::copied_tokens}, {"run_length", kb::CopyFinder::run_length}})
    snapshot.add(Section::thresholds, std::string("kb/scan/shape/") + name, fmt::format("{}{}", words::at_most, value));
}

void probe_cases(const std::string& mode, const Operator& op, Direction direction, SnapshotWriter& snapshot) {
  for (const Dtype dtype : op.dtypes) {
    for (const Trial& trial : plan_trials(op, {.direction = direction, .seed = "conformance"}, dtype).trials) {
      const auto kind = enum_name(trial.id.kind);
      snapshot.add(Section::cases, fmt::format("{}/{}/{} {}", mode, op.name, kind, trial.id.describe()), "planned");
    }
  }
}

void probe_routes(const std::string& mode, const Workflow& workflow, SnapshotWriter& snapshot) {
  for (const auto& [situation, facts] : situations()) {
    for (const State& state : workflow.states()) {
      if (state.kind != State::Kind::spawn && state.name != workflow.start()) continue;
      snapshot.add(Section::routes, fmt::format("{}/{}/{}", mode, state.name, situation),
                   follow(workflow, state, facts));
    }
  }
}

void probe_results(const std::string& mode, const Workflow& workflow, const ActionResults& actions,
                   SnapshotWriter& snapshot) {
  workflow.require_actions(actions);
  for (const State& state : workflow.states()) {
    if (state.kind != State::Kind::action) continue;
    for (const std::string& result : actions.at(state.action)) {
      snapshot.add(Section::routes, fmt::format("{}/{}/result {}", mode, state.name, result),
                   follow(workflow, state, {{std::string(result_fact), result}}));
    }
  }
}

void probe_sandbox(SnapshotWriter& snapshot) {
  // The probe puts the hidden folders inside readable ones, as that is the case in which hiding could fail.
  const fs::path workspace = "/usr/local/src/workspace";
  const fs::path scratch = workspace / "scratch";
  const fs::path cache = "/opt/agent/cache";
  const SandboxPolicy policy = agent_policy({.scratch = scratch,
                                             .given = {"op.h", "op.yaml", "reference.cpp", "source"},
                                             .home = "/tmp/turn/home",
                                             .temporary = "/tmp/turn/tmp",
                                             .socket_folder = "/tmp/turn/socket",
                                             .installation = "/opt/installed",
                                             .readable = {"/opt/agent"},
                                             .hidden = {workspace, cache}});
  const std::map<std::string, fs::path> paths{
      {"own kernel", scratch / "kernel/kernel.cpp"},
      {"own handoff", scratch / "handoff.json"},
      {"given op.yaml", scratch / "op.yaml"},
      {"given reference", scratch / "reference.cpp"},
      {"given source", scratch / "source/kernel.cpp"},
      {"journal", workspace / "state_transitions.jsonl"},
      {"stored verdict", workspace / "phases/1-port/verification.json"},
      {"cached truth", cache / "truth/case"},
      {"another workspace", "/srv/other/phases/1-port/kernel/kernel.cpp"},
      {"agent's program", "/opt/agent/bin/agent"},
      {"opsmith", "/opt/installed/opsmith"},
      {"opsmith's plugins", "/opt/installed/lib/opsmith/plugins"},
      {"compiler", "/usr/bin/g++"},
      {"user's keys", "/home/user/.ssh/id_ed25519"},
      {"user's configuration", "/home/user/.config/opsmith/config.yaml"},
      {"password hashes", "/etc/shadow"},
      {"host's temporary files", "/tmp/other"},
      {"host's sockets", "/run/service.sock"},
  };
  for (const auto& [name, path] : paths)
    snapshot.add(Section::sandbox, name, std::string(words::access.at(static_cast<size_t>(access_to(policy, path)))));
}

}  // namespace opsmith::review
