#pragma once

#include <string>

#include "util/base/text.h"
#include "util/fs/files.h"

namespace opsmith::batch {

/// The job array of one batch folder. It goes by a name made from the folder, so no id has to survive a kill.
/// Its commands also work after Ctrl-C, and one that fails is a SurroundingsError.
class SlurmArray {
 public:
  explicit SlurmArray(const fs::path& dir);

  /// `words` are sbatch's options, then the script and its arguments.
  void submit(int tasks, const Strings& words) const;
  /// Whether a task is pending, running or still ending.
  bool is_queued() const;
  void cancel() const;

 private:
  std::string name_;
};

}  // namespace opsmith::batch
