#pragma once

#include <map>
#include <string>

#include "batch/output/summary.h"

namespace opsmith::batch {

/// Hashes, by the words for what was hashed.
using Hashes = std::map<std::string, std::string>;

/// What a batch must know of a workspace that the workspace does not say. It is written before the work that it
/// announces, and never tells how that went: only the journal does, so a kill cannot set the two at odds.
struct RunNote {
  int format = 1;
  Hashes inputs;         ///< those that workspace.json has no hash of
  Hashes judges;         ///< what its verdicts were reached with
  std::string agent;     ///< as Entry::agent
  std::string hardware;  ///< what its times are of; empty until it has any
  int asked_in = 0;      ///< the night in which a flag asked for this run, so that a restart does not ask again
  int night = 0;         ///< the last that worked on it, with what it did first and why
  Step step = Step::run;
  std::string why;
};
OPSMITH_DECLARE_JSON(RunNote);

/// DIR/jobs/NAME/run-N. Each change of a job's inputs gets the next number, and the earlier runs stay.
struct RunPlace {
  fs::path dir;
  std::string name;
  int number = 0;  ///< 0: there is none yet

  /// The highest that is a workspace.
  static RunPlace latest(const fs::path& dir, const std::string& name);
  RunPlace next() const { return {dir, name, number + 1}; }

  fs::path relative() const;
  fs::path workspace() const { return dir / relative(); }

  /// An empty one if the file is gone.
  RunNote note() const;
  void write(const RunNote& note) const;
};

}  // namespace opsmith::batch
