#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "batch/plan/lane_pool.h"
#include "batch/plan/op_row.h"

namespace opsmith::batch {

/// What is to run afresh although its inputs are the same.
struct Retry {
  bool failed = false;
  Strings names;  ///< shell patterns
};

struct Decision {
  Step step = Step::keep;
  std::string why;
  RunPlace place;
  RunNote note;    ///< as it should be while the step is under way
  fs::path draft;  ///< the last run's kernel, for a new run to start from
  OpRow row;       ///< as things stand before the step

  bool uses_agents() const { return step == Step::run || step == Step::resume; }
};

/// Decides what an operator needs, from its files and its latest workspace. It changes neither. Any number of threads
/// may use it.
class Planner {
 public:
  Planner(fs::path dir, const Night& night, Retry retry, LanePool& pool)
      : dir_(std::move(dir)), night_(night), retry_(std::move(retry)), pool_(pool) {}

  /// A fault in the operator's files or workspace ends up in the row.
  Decision decide(const Entry& entry);
  std::vector<Decision> decide(const std::vector<Entry>& entries);

  /// All but the toolchain that a verdict depends on: this release, the plugins and the hardware's profile.
  Hashes judges(const RunRequest& request);

 private:
  Decision new_run(const Entry& entry, const RunPlace& last, std::string why);
  Decision for_latest(const Entry& entry, const RunPlace& place);
  Decision for_same_inputs(const Entry& entry, const RunPlace& place, Workspace workspace);
  std::string why_reverify(const Entry& entry, const Workspace& workspace, const RunNote& note);

  fs::path dir_;
  const Night& night_;
  Retry retry_;
  LanePool& pool_;
  std::mutex mutex_;
  std::map<Strings, Hashes> judges_;
};

}  // namespace opsmith::batch
