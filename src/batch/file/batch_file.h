#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/engine.h"

namespace opsmith::batch {

/// One operator under one name, with the defaults applied and every path absolute.
struct Entry {
  std::string name;
  int priority = 0;    ///< the higher goes first
  RunRequest request;  ///< with no workspace and no lane
  std::string agent;   ///< a hash of the backends and their options
};

/// As an item of `ops` that loads to the same entry from any folder.
void to_json(Json& json, const Entry& entry);

/// The share by which each may grow before it is a regression.
struct Tolerance {
  double speed = 0.1;
  double cost = 0.25;
};

struct SlurmSettings {
  int tasks = 4;
  std::string gres;  ///< empty: one GPU if any target has a device
  Strings options;   ///< for sbatch
};

struct BatchFile {
  static constexpr size_t max_entries = 20000;
  static constexpr int max_jobs = 1024;

  std::string name;
  int jobs = 4;
  Strings lanes;
  std::optional<double> dollars;
  std::optional<double> hours;
  std::optional<int> deadline;  ///< in minutes after local midnight
  std::optional<double> turns_per_minute;
  Tolerance tolerance;
  SlurmSettings slurm;
  std::vector<Entry> entries;
};

/// Checks all that the file itself says. It reads no operator, since a fault in one must not stop the others.
BatchFile load_batch_file(const fs::path& file);

/// An InputError unless `lane` is an address, and another place than each of `lanes`.
void add_lane(Strings& lanes, const std::string& lane);

}  // namespace opsmith::batch
