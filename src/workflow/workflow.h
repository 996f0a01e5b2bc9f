#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "util/fs/files.h"
#include "workflow/actions.h"
#include "workflow/facts.h"

namespace opsmith {

struct Transition {
  std::optional<Expression> when;  ///< none: the fallback
  std::string to;
  std::string why;
  std::string stop;    ///< a word for why the phase stops, such as "ceiling"
  std::string choice;  ///< in a state that asks, the answer that takes it
  Location where;
};

/// Whose kernel an agent starts from.
enum class Parentage {
  last,  ///< the latest round's leading attempt, right or wrong
  best,  ///< the best, and in a wide round the runners-up too
  each,  ///< one turn for each new, correct kernel of the latest round
};
OPSMITH_DECLARE_JSON(Parentage);

/// A round of agents' turns.
struct Spawn {
  std::string role;
  std::string brief;
  Parentage from = Parentage::last;
  int width = 1;
  int keep = 1;         ///< how many of the fastest verified attempts serve as parents
  Strings directions;   ///< handed out in turn, so that candidates differ
  std::string backend;  ///< empty: the run's
  std::map<std::string, std::string> options;
  bool free = false;  ///< no agent works here, so the turns are not spawns
};

struct State {
  enum class Kind { action, spawn, decision, end };
  struct Cap {
    int visits = 0;
    Transition then;  ///< taken in place of one more visit
  };

  std::string name;
  Kind kind = Kind::action;
  std::string action;  ///< empty in the other kinds of state
  Spawn spawn;
  std::string question;
  bool accepts = false;  ///< of an end
  std::optional<Cap> cap;
  std::vector<Transition> next;
  Location where;

  Strings choices() const;
};

/// Where a workflow goes, and the facts that it read to decide.
struct Route {
  std::string to;
  std::string why;
  std::string stop;
  Facts facts;
};

/// A state machine that is known to be whole: every state and fact that it names exists, every state is
/// reachable and has a fallback, every cycle is capped, and it accepts only after `finalize`.
class Workflow {
 public:
  static constexpr size_t max_states = 200;

  /// A failed proof is an InputError at the line to blame.
  static Workflow load(const fs::path& file);
  static Workflow parse(const std::string& text, const std::string& origin);

  const std::string& name() const { return name_; }
  const std::string& start() const { return start_; }
  /// In the file's order.
  const std::vector<State>& states() const { return states_; }
  const State& state(const std::string& name) const;

  /// Tries the transitions of `from` in order, then applies caps by the `visits.` facts. Nothing if `from`
  /// is an end, or a question that the facts do not answer.
  std::optional<Route> route(const std::string& from, const Facts& facts) const;

  /// The proofs that need more than the file.
  void require_actions(const ActionResults& known) const;
  void require_gates(const Strings& known) const;
  void require_briefs(const std::function<bool(const std::string&)>& exists) const;

 private:
  Workflow() = default;

  std::string name_;
  std::string start_;
  std::vector<State> states_;
};

/// The workflow as a Mermaid flowchart.
std::string mermaid(const Workflow& workflow);

}  // namespace opsmith
