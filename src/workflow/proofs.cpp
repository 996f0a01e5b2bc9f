#include "workflow/proofs.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace opsmith {
namespace {

using Successors = std::function<Strings(const State&)>;

Strings targets_of(const State& state) {
  Strings targets;
  for (const Transition& transition : state.next) targets.push_back(transition.to);
  return targets;
}

Strings overflow_of(const State& state) { return state.cap ? Strings{state.cap->then.to} : Strings{}; }

Strings all_exits(const State& state) {
  Strings targets = targets_of(state);
  if (state.cap) targets.push_back(state.cap->then.to);
  return targets;
}

std::set<std::string> reachable(const Workflow& workflow, const Successors& successors) {
  std::set<std::string> seen;
  for (Strings open = {workflow.start()}; !open.empty();) {
    const std::string name = open.back();
    open.pop_back();
    if (seen.insert(name).second) open.append_range(successors(workflow.state(name)));
  }
  return seen;
}

void prove_state_exists(const Workflow& workflow, const std::string& name, const Location& where) {
  blaming(where, [&] { workflow.state(name); });
}

void prove_condition(const Expression& condition) {
  const Value::Type type =
      condition.check_types([](const std::string& name) { return fact_kind(name).fallback; },
                            [](const std::string& name, const std::string& literal) {
                              const Strings& values = fact_kind(name).values;
                              if (!values.empty() && !std::ranges::contains(values, literal))
                                throw InputError(unknown_name("value of " + name, literal, values));
                            });
  if (type != Value::Type::boolean)
    throw InputError(condition.where(), fmt::format("'{}' is not true or false", condition.text()));
}

void prove_transitions(const Workflow& workflow, const State& state) {
  if (state.cap) prove_state_exists(workflow, state.cap->then.to, state.cap->then.where);
  for (const Transition& transition : state.next) {
    prove_state_exists(workflow, transition.to, transition.where);
    if (transition.when) {
      prove_condition(*transition.when);
    } else if (&transition != &state.next.back()) {
      throw InputError(transition.where, "this transition has no `when`, so those after it are never tried");
    }
  }
  if (state.kind == State::Kind::decision && state.next.empty())
    throw InputError(state.where, fmt::format("state '{}' asks, and offers no choices", state.name));
  const bool routes = state.kind == State::Kind::action || state.kind == State::Kind::spawn;
  if (routes && (state.next.empty() || state.next.back().when)) {
    throw InputError(state.where,
                     fmt::format("state '{}' has no fallback: its last transition must have no `when`", state.name));
  }
}

/// Once its visits are spent, a capped state only leads to its overflow. If that graph has no cycle,
/// every run ends.
void prove_cycles_capped(const Workflow& workflow, const State& state, Strings& path, std::set<std::string>& cleared) {
  if (cleared.contains(state.name)) return;
  if (const auto again = std::ranges::find(path, state.name); again != path.end()) {
    throw InputError(state.where, fmt::format("the cycle {} -> {} has no cap that leads out of it",
                                              join(Strings(again, path.end()), " -> "), state.name));
  }
  path.push_back(state.name);
  for (const std::string& next : state.cap ? overflow_of(state) : targets_of(state))
    prove_cycles_capped(workflow, workflow.state(next), path, cleared);
  path.pop_back();
  cleared.insert(state.name);
}

}  // namespace

void prove_results(const State& state, const Strings& results) {
  for (const Transition& transition : state.next) {
    if (!transition.when || !std::ranges::contains(transition.when->names(), result_fact)) continue;
    if (results.empty()) {
      throw InputError(
          transition.when->where(),
          fmt::format("state '{}' has no action with results, so it cannot read {}", state.name, result_fact));
    }
    transition.when->check_types([](const std::string& name) { return fact_kind(name).fallback; },
                                 [&](const std::string& name, const std::string& literal) {
                                   if (name == result_fact && !std::ranges::contains(results, literal))
                                     throw InputError(unknown_name("result of " + state.action, literal, results));
                                 });
  }
}

void for_each_member(const Workflow& workflow, std::string_view family,
                     const std::function<void(const std::string&, const Location&)>& visit) {
  for (const State& state : workflow.states()) {
    for (const Transition& transition : state.next) {
      for (const std::string& fact : transition.when ? transition.when->names() : Strings{}) {
        if (fact.starts_with(family)) visit(fact.substr(family.size()), transition.when->where());
      }
    }
  }
}

void prove(const Workflow& workflow, const Location& start) {
  prove_state_exists(workflow, workflow.start(), start);
  for (const State& state : workflow.states()) prove_transitions(workflow, state);
  for_each_member(workflow, visit_facts,
                  [&](const std::string& name, const Location& where) { prove_state_exists(workflow, name, where); });

  const auto reached = reachable(workflow, all_exits);
  const auto unjudged = reachable(workflow, [](const State& state) {
    return state.action == actions::finalize ? overflow_of(state) : all_exits(state);
  });
  Strings path;
  std::set<std::string> cleared;
  for (const State& state : workflow.states()) {
    if (!reached.contains(state.name))
      throw InputError(state.where, fmt::format("state '{}' cannot be reached from the start", state.name));
    if (state.accepts && unjudged.contains(state.name))
      throw InputError(state.where, fmt::format("state '{}' accepts, and can be reached without finalize", state.name));
    prove_cycles_capped(workflow, state, path, cleared);
  }
}

}  // namespace opsmith
