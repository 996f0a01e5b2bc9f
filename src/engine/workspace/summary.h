#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/workspace/standing.h"
#include "engine/workspace/workspace.h"

namespace opsmith {

struct AttemptSummary {
  int id = 0;
  std::optional<int> parent;
  std::string role;
  std::string backend;
  std::string verdict;  ///< in a few words
  std::string summary;  ///< the agent's
  Cost cost;
  std::optional<Score> score;
};
OPSMITH_DECLARE_JSON(AttemptSummary);

struct PhaseSummary {
  std::string name;  ///< "2-optimize"
  std::string mode;
  Direction direction = Direction::forward;
  Standing status = Standing::not_started;
  std::string state;
  std::string stop;  ///< the workflow's word for why the work stopped, such as "ceiling"
  std::string why;
  std::optional<int> best;
  std::optional<std::string> kernel;  ///< the folder, once it is delivered
  std::optional<Score> reverified;    ///< the latest verdict on the best kernel, if a batch has measured it afresh
  std::optional<std::string> archive_commit;
  std::optional<std::string> archive_folder;
  std::vector<AttemptSummary> attempts;

  /// The latest verdict on the best kernel, if there is one.
  std::optional<Score> best_score() const;
};
OPSMITH_DECLARE_JSON(PhaseSummary);

/// What run, resume, decide, finalize and status print.
struct Summary {
  int format = 1;
  std::string op;
  std::string target;
  std::string workspace;
  Standing status = Standing::not_started;
  std::string state;
  std::optional<std::string> question;
  std::optional<Strings> choices;
  std::optional<std::string> problem;  ///< what interrupted the run
  Spend spent;
  Budget budget;
  bool require_speed = false;
  std::vector<PhaseSummary> phases;

  /// Of a command that drove the run to this point.
  Exit exit() const;
};
OPSMITH_DECLARE_JSON(Summary);

/// Reads no further file. Pass Workspace::in_use() as `running`, unless this process holds the lock.
Summary summarize(const Workspace& workspace, bool running);

/// The closing table.
std::string describe(const Summary& summary);

/// As much of a commit's hash as a person needs.
std::string short_commit(const std::string& commit);

/// "FAIL PRECISION_MAX", or "PASS, the best so far".
std::string verdict_words(const PhaseHistory& phase, const Attempt& attempt);

/// The verdict with the time, for progress and for briefs.
std::string outcome_words(const PhaseHistory& phase, const Attempt& attempt);

}  // namespace opsmith
