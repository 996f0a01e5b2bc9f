#pragma once

// The journal, folded. Counters, budgets and the current state are stored nowhere else.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "workflow/event.h"

namespace opsmith {

/// Attempt 0 is the kernel that a phase starts from; agents' attempts count from 1.
struct Attempt {
  int id = 0;
  std::optional<int> parent;
  Assignment assignment;
  std::optional<Submission> submission;  ///< none while the agent works
  Cost cost;
  std::optional<Score> score;  ///< none until it is measured
  bool promoted = false;       ///< it is the best, or once was

  bool correct() const { return score && score->correct(); }
  bool has_kernel() const { return submission && !submission->source_sha256.empty(); }
  bool is_repeat() const { return score && score->same_as; }
};

/// One visit to a state that spawns.
struct Round {
  std::string state;
  bool free = false;
  bool open = true;  ///< the workflow has not left the state yet
  int slots = 0;     ///< turns that were handed out, the withdrawn ones included
  bool over_budget = false;
  std::vector<int> attempts;
};

/// Why the run cannot go on without a person.
struct Question {
  std::string text;
  Strings choices;  ///< empty: the person edits a kernel, and resumes
};

/// The latest verdict on a phase's best kernel from after the run. It overrules the attempt's own.
struct Reverification {
  int number = 0;  ///< counts from 1 in each phase; 0 is one that release 0.1 kept outside the journal
  Score score;
};

struct PhaseHistory {
  int number = 0;  ///< from 1
  std::string state;
  std::map<std::string, int> visits;
  std::map<int, Attempt> attempts;
  std::vector<Round> rounds;
  std::optional<int> best;
  std::optional<int> written;    ///< the attempt that was last copied into the phase's folder
  std::optional<int> delivered;  ///< the same, unless it has been refused since
  std::string withheld;          ///< why it was
  std::optional<Reverification> reverification;
  int reverifications = 0;  ///< of this kernel and of earlier best ones
  std::string archive_commit;
  std::string archive_folder;
  std::optional<Question> question;
  std::string choice;  ///< the answer, until the state that asked is left
  std::string note;    ///< what the person added, until an agent has been told
  std::string stop;    ///< a word for why the work stopped
  std::string stop_why;
  std::optional<bool> accepted;  ///< none until the phase has ended

  const Attempt* best_attempt() const { return best ? &attempts.at(*best) : nullptr; }
  /// The latest verdict on the best kernel, which must exist.
  const Score& best_score() const { return reverification ? reverification->score : *best_attempt()->score; }
  /// Whether the best kernel has failed its latest re-verification. Only one that passes can undo that.
  bool is_revoked() const { return reverification && !reverification->score.correct(); }
  /// The attempts that agents were given last.
  std::vector<int> latest_round() const { return rounds.empty() ? std::vector<int>{} : rounds.back().attempts; }
  /// The attempt that speaks for a round: the promoted one, else a new and correct one, else a new one.
  const Attempt* leader(const Round& round) const;
  /// Every fact but those about the operator.
  Facts facts() const;

  /// One that fails takes the delivery back, for the reason `why`.
  void reverify(Reverification latest, const std::string& why);
};

struct History {
  std::vector<PhaseHistory> phases;  ///< those that have started
  Spend spend;
  int revealed_cases = 0;
  std::string paused;  ///< why the last engine gave up, if it could say

  /// An event that does not follow from the earlier ones is an InputError.
  void apply(const Event& event);
};

}  // namespace opsmith
