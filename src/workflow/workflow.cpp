#include "workflow/workflow.h"

#include <fmt/core.h>

#include <algorithm>

#include "util/data/document.h"
#include "util/data/json.h"
#include "workflow/proofs.h"

namespace opsmith {

OPSMITH_DEFINE_JSON_ENUM(Parentage, "last", "best", "each")

namespace {

Transition read_transition(const Document& entry) {
  Transition transition{
      .to = entry["to"].text(), .why = entry["why"].text(), .stop = entry["stop"].text(), .where = entry["to"].where()};
  if (entry["when"]) transition.when = entry["when"].expression();
  return transition;
}

Transition read_choice(const std::string& choice, const Document& entry) {
  Transition transition = read_transition(entry);
  transition.choice = choice;
  transition.when = Expression(fmt::format("{} == '{}'", choice_fact, choice), entry.where());
  return transition;
}

Spawn read_spawn(const Document& entry) {
  Spawn spawn{.role = entry["role"].text(),
              .brief = entry["brief"].text(entry["role"].text()),
              .width = static_cast<int>(entry["width"].integer(1)),
              .keep = static_cast<int>(entry["keep"].integer(1)),
              .directions = entry["directions"].texts(),
              .backend = entry["backend"].text(),
              .free = entry["free"].flag()};
  if (entry["from"]) spawn.from = entry["from"].json().get<Parentage>();
  for (const auto& [key, value] : entry["options"].entries()) spawn.options[key] = value.text();
  if (spawn.backend.empty() && (spawn.free || entry["options"])) {
    entry[spawn.free ? "free" : "options"].fail("this key needs the state to name its own `backend`");
  }
  return spawn;
}

/// Also refuses keys that belong to another kind of state.
State::Kind read_kind(const std::string& name, const Document& entry) {
  static const std::vector<Strings> keys_by_kind = {
      {"action", "cap", "next"},
      {"role", "cap", "next", "brief", "from", "width", "keep", "directions", "backend", "options", "free"},
      {"ask", "cap", "choices"},
      {"end"}};
  const auto keys =
      std::ranges::find_if(keys_by_kind, [&](const Strings& own) { return static_cast<bool>(entry[own.front()]); });
  if (keys == keys_by_kind.end()) entry.fail(fmt::format("state '{}' needs one of action, role, ask and end", name));
  for (const auto& [key, value] : entry.entries()) {
    if (!std::ranges::contains(*keys, key))
      value.fail(fmt::format("state '{}' has '{}', so it cannot have '{}'", name, keys->front(), key));
  }
  return static_cast<State::Kind>(keys - keys_by_kind.begin());
}

State read_state(const std::string& name, const Document& entry) {
  State state{.name = name,
              .kind = read_kind(name, entry),
              .action = entry["action"].text(),
              .question = entry["ask"].text(),
              .accepts = entry["end"].text() == "accepted",
              .where = entry.where()};
  if (entry["role"]) state.spawn = read_spawn(entry);
  if (const Document cap = entry["cap"]) state.cap = {static_cast<int>(cap["visits"].integer()), read_transition(cap)};
  for (const Document& item : entry["next"].items()) state.next.push_back(read_transition(item));
  for (const auto& [choice, item] : entry["choices"].entries()) state.next.push_back(read_choice(choice, item));
  return state;
}

}  // namespace

Strings State::choices() const {
  Strings found;
  for (const Transition& transition : next) {
    if (!transition.choice.empty()) found.push_back(transition.choice);
  }
  return found;
}

Workflow Workflow::load(const fs::path& file) { return parse(read_file(file, Document::max_bytes), file); }

Workflow Workflow::parse(const std::string& text, const std::string& origin) {
  const Document document = Document::parse(text, origin, "workflow");
  Workflow workflow;
  workflow.name_ = document["name"].text();
  workflow.start_ = document["start"].text();
  const auto entries = document["states"].entries();
  if (entries.size() > max_states) document["states"].fail(fmt::format("more than the limit of {} states", max_states));
  for (const auto& [name, entry] : entries) workflow.states_.push_back(read_state(name, entry));
  prove(workflow, document["start"].where());
  return workflow;
}

const State& Workflow::state(const std::string& name) const {
  const auto found = std::ranges::find(states_, name, &State::name);
  if (found != states_.end()) return *found;
  Strings known;
  for (const State& state : states_) known.push_back(state.name);
  throw InputError(unknown_name("state", name, known));
}

std::optional<Route> Workflow::route(const std::string& from, const Facts& facts) const {
  Route route;
  const auto read = [&](const std::string& name) { return route.facts[name] = fact_value(facts, name); };
  const std::vector<Transition>& next = state(from).next;
  const auto taken = std::ranges::find_if(
      next, [&](const Transition& transition) { return !transition.when || transition.when->evaluate(read).truth(); });
  if (taken == next.end()) return std::nullopt;
  route.to = taken->to;
  route.stop = taken->stop;
  route.why = taken->why;
  if (route.why.empty()) route.why = taken->when ? taken->when->text() : from + " is done";
  while (const std::optional<State::Cap>& cap = state(route.to).cap) {
    if (read(std::string(visit_facts) + route.to).integer() < cap->visits) break;
    route.why = cap->then.why.empty() ? fmt::format("{} has had its {} visits", route.to, cap->visits) : cap->then.why;
    route.stop = cap->then.stop;
    route.to = cap->then.to;
  }
  return route;
}

void Workflow::require_actions(const ActionResults& known) const {
  for (const State& state : states_) {
    const bool acts = state.kind == State::Kind::action;
    if (acts && !known.contains(state.action))
      throw InputError(state.where, unknown_name("action", state.action, keys_of(known)));
    prove_results(state, acts ? known.at(state.action) : Strings{});
  }
}

void Workflow::require_gates(const Strings& known) const {
  for_each_member(*this, gate_facts, [&](const std::string& gate, const Location& where) {
    if (!std::ranges::contains(known, gate)) throw InputError(where, unknown_name("gate", gate, known));
  });
}

void Workflow::require_briefs(const std::function<bool(const std::string&)>& exists) const {
  for (const State& state : states_) {
    if (state.kind == State::Kind::spawn && !exists(state.spawn.brief)) {
      throw InputError(state.where, fmt::format("state '{}' needs the brief {}.md, and there is none", state.name,
                                                state.spawn.brief));
    }
  }
}

}  // namespace opsmith
