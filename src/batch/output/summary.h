#pragma once

// DIR/summary.json. The dispatcher replaces it whenever an operator moves, so a reader sees a live batch.

#include <optional>
#include <string>
#include <vector>

#include "engine/workspace/standing.h"
#include "util/base/error.h"
#include "util/base/text.h"
#include "util/data/json_fwd.h"
#include "util/fs/files.h"

namespace opsmith::batch {

/// What tonight does for an operator. `run` starts a workspace, and `keep` does nothing.
enum class Step { run, resume, reverify, keep };
OPSMITH_DECLARE_JSON(Step);

/// One operator of the batch. Its speeds are those of the last phase that has a kernel.
struct OpRow {
  std::string name;
  Standing status = Standing::not_started;
  std::string workspace;  ///< relative to DIR; it may not exist yet
  Strings modes;
  std::string target;
  std::string reason;  ///< why it has not passed, or what it is doing. Agents' and compilers' words may be in it
  Step step = Step::run;
  std::string step_why;
  bool passed = false;  ///< PASS, or BELOW_THRESHOLD where the speed is not required
  std::optional<double> us;
  std::optional<double> ratio;             ///< the baseline's time over the kernel's
  std::optional<std::string> against;      ///< what that baseline is
  std::optional<double> share_of_ceiling;  ///< 1 is the ceiling, and the rest is the gap
  std::string hardware;                    ///< what `us` was measured on
  std::string cases;                       ///< a hash of what it timed; times compare only where both are equal
  int spawns = 0;                          ///< these three are of the workspace's whole life
  double dollars = 0;
  double seconds = 0;
  double dollars_tonight = 0;

  bool is_judged() const { return status >= Standing::pass; }
  bool is_unfinished() const { return status == Standing::not_started || status == Standing::interrupted; }
};
OPSMITH_DECLARE_JSON(OpRow);

/// Something that is worse than it was the night before.
struct Regression {
  enum class Kind { verdict, speed, cost };
  std::string name;  ///< the operator's
  Kind kind = Kind::verdict;
  std::string before;  ///< in words, such as "PASS", "1.50 ms" or "$0.40"
  std::string now;
  std::string detail;
};
OPSMITH_DECLARE_JSON(Regression::Kind);
OPSMITH_DECLARE_JSON(Regression);

struct LaneRow {
  std::string address;
  std::string parked;  ///< its last fault, if it is parked
  int measurements = 0;
  double busy_seconds = 0;  ///< with at least one measurement under way
};
OPSMITH_DECLARE_JSON(LaneRow);

struct Totals {
  int ops = 0;
  int passed = 0;
  int failed = 0;   ///< FAIL, ERROR, and BELOW_THRESHOLD where the speed is required
  int waiting = 0;  ///< for a person
  int running = 0;
  int unfinished = 0;  ///< NOT_STARTED and INTERRUPTED
  double dollars = 0;  ///< tonight
  double seconds = 0;  ///< that dispatchers have worked tonight
};
OPSMITH_DECLARE_JSON(Totals);

struct BatchSummary {
  static constexpr const char* file_name = "summary.json";

  int format = 1;
  std::string name;  ///< of the batch file, without its folder and suffix
  int night = 1;     ///< counts the nights in this DIR
  std::string started;
  std::string updated;
  bool running = false;
  std::string stop;                    ///< why work was left over, such as a spent budget; empty if none was
  std::optional<double> seconds_left;  ///< an estimate, while it runs
  Totals totals;
  std::vector<Regression> regressions;
  std::vector<LaneRow> lanes;
  size_t queued = 0;       ///< measurements that wait for a lane
  size_t held = 0;         ///< turns that wait for dollars or for a rate limit
  std::vector<OpRow> ops;  ///< in the order of the batch file

  /// Work that is left comes before a failure, and that before a question.
  Exit exit() const;
};
OPSMITH_DECLARE_JSON(BatchSummary);

/// The lock that a dispatcher holds on DIR.
fs::path lock_file(const fs::path& dir);

bool is_batch_folder(const fs::path& dir);

/// Reads one summary as it was written. A newer format, or a workspace that leads out of DIR, is an InputError.
BatchSummary read_summary(const fs::path& file);

/// Reads DIR/summary.json. If its dispatcher was killed, what was running reads as interrupted.
BatchSummary load_summary(const fs::path& dir);

/// Makes the last summary of a killed process say so.
void mark_killed(BatchSummary& summary);

/// Everything but the seconds.
Totals count(const std::vector<OpRow>& ops);

}  // namespace opsmith::batch
