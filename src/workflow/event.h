#pragma once

#include <map>
#include <optional>
#include <string>

#include "evidence/verification.h"
#include "workflow/facts.h"
#include "workflow/usage.h"

namespace opsmith {

/// An attempt as it was handed out.
struct Assignment {
  std::string role;
  std::string approach;  ///< the direction given to a candidate of a beam
};
OPSMITH_DECLARE_JSON(Assignment);

/// What came back from the agent.
struct Submission {
  std::string backend;
  std::string outcome;  ///< as the fact turn.outcome
  std::string handoff;  ///< as the fact handoff.status
  std::string summary;
  std::string source_sha256;  ///< empty if the kernel was refused unread
  std::string refusal;
};
OPSMITH_DECLARE_JSON(Submission);

/// As much of a Verification as routing and `status` need.
struct Score {
  Status status = Status::fail;
  bool final = false;  ///< false: the quick verdict dropped it
  std::map<std::string, Verdict::Kind> gates;
  Strings reasons;  ///< of the gates that refused
  std::optional<double> us;
  std::optional<double> speedup;  ///< over the baseline
  std::optional<double> share_of_ceiling;
  bool at_ceiling = false;
  std::optional<double> gain;  ///< over the best kernel of that time
  bool wins = false;           ///< it deserves to replace that kernel
  bool rechecked = false;      ///< this is a second measurement, taken after it was picked
  std::optional<int> same_as;  ///< the earlier attempt whose kernel and verdict these are
  int revealed_cases = 0;      ///< held-back cases that authors have seen, this verdict's included
  std::string evidence_sha256;
  std::optional<std::string> against;  ///< what `speedup` is over, such as "reference" or "torch.compile"
  std::optional<bool> unsure;          ///< `gain` would be a real one, but its interval includes 1
  std::optional<int> retakes;          ///< how often it has been measured again for that reason

  bool correct() const { return status == Status::pass || status == Status::below_threshold; }
  /// Whether the machine may be to blame, and not the kernel: a build ran out of time, or a gate threw.
  /// Such a verdict refuses its attempt, and says nothing of the same source at another time.
  bool is_inconclusive() const;
};
OPSMITH_DECLARE_JSON(Score);

Score score_of(const Verification& verification);

/// One line of state_transitions.jsonl. Unless it changes the state, both states name the current one.
struct Event {
  enum class Kind {
    phase_started,
    transition,
    round_started,
    attempt_started,
    agent_waiting,
    agent_finished,
    attempt_withdrawn,  ///< the backend had nothing to offer, so its number is free again
    over_budget,
    measured,
    promoted,
    asked,
    decided,
    delivered,
    withheld,    ///< finalize refused what was delivered, or was about to be
    reverified,  ///< the best kernel was measured afresh after its run had ended
    archived,
    phase_ended,
    reopened,  ///< a larger budget takes the phase back to the state that the old one stopped
    paused,
    resumed,
  };

  /// Format 2 added `reverified`. A line has the lowest format that knows its kind.
  static constexpr int newest_format = 2;

  int format = 1;
  std::string ts;
  Kind event = Kind::transition;
  int phase = 0;
  std::string from_state;
  std::string to_state;
  std::string why;
  double elapsed = 0;  ///< seconds that engines have worked on this workspace
  Facts facts;         ///< those that decided a transition
  std::optional<std::string> stop;
  std::optional<int> attempt;
  std::optional<int> parent;
  std::optional<Assignment> assignment;
  std::optional<Submission> submission;
  std::optional<Cost> cost;
  std::optional<Score> score;
  std::optional<bool> free;        ///< round_started: its turns are not spawns
  std::optional<Strings> choices;  ///< asked
  std::optional<std::string> choice;
  std::optional<std::string> commit;  ///< archived
  std::optional<std::string> folder;  ///< archived: where in the archive
  std::optional<bool> accepted;       ///< phase_ended
};
OPSMITH_DECLARE_JSON(Event::Kind);
OPSMITH_DECLARE_JSON(Event);

}  // namespace opsmith
