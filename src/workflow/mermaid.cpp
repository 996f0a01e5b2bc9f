#include <fmt/core.h>

#include "workflow/workflow.h"

namespace opsmith {
namespace {

/// Mermaid reads #N; as a character, so that no text can close a label or become markup.
std::string mermaid_text(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    const bool special = std::string_view("\"#<>&|`%\\\n\r").contains(letter);
    escaped += special ? fmt::format("#{};", static_cast<int>(letter)) : std::string(1, letter);
  }
  return escaped;
}

/// The prefix keeps a state that is named like a Mermaid keyword from being read as one.
std::string mermaid_id(const std::string& state) { return "s_" + state; }

std::string mermaid_node(const State& state) {
  const std::string cap = state.cap ? fmt::format("<br>at most {} visits", state.cap->visits) : "";
  switch (state.kind) {
    case State::Kind::spawn: {
      const std::string width = state.spawn.width > 1 ? fmt::format(" x {}", state.spawn.width) : "";
      return fmt::format("[[\"{}<br>{}{}{}\"]]", state.name, mermaid_text(state.spawn.role), width, cap);
    }
    case State::Kind::decision: return fmt::format("{{{{\"{}<br>a person decides{}\"}}}}", state.name, cap);
    case State::Kind::end: return fmt::format("([\"{}\"])", state.name);
    case State::Kind::action: break;
  }
  return fmt::format("[\"{}{}{}\"]", state.name, state.action == state.name ? "" : "<br>" + state.action, cap);
}

std::string mermaid_edge(const State& from, const Transition& transition) {
  std::string label = from.next.size() > 1 ? "else" : "";
  if (transition.when) label = transition.when->text();
  if (!transition.choice.empty()) label = transition.choice;
  return fmt::format("  {} -->{} {}\n", mermaid_id(from.name),
                     label.empty() ? "" : fmt::format("|\"{}\"|", mermaid_text(label)), mermaid_id(transition.to));
}

}  // namespace

std::string mermaid(const Workflow& workflow) {
  std::string chart = fmt::format("flowchart TD\n  start((start)) --> {}\n", mermaid_id(workflow.start()));
  for (const State& state : workflow.states())
    chart += fmt::format("  {}{}\n", mermaid_id(state.name), mermaid_node(state));
  for (const State& state : workflow.states()) {
    for (const Transition& transition : state.next) chart += mermaid_edge(state, transition);
    if (state.cap) chart += fmt::format("  {} -.->|cap| {}\n", mermaid_id(state.name), mermaid_id(state.cap->then.to));
  }
  return chart;
}

}  // namespace opsmith
