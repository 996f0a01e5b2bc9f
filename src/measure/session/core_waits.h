#pragma once

// How long threads were ready to run while their core was busy with something else, as the scheduler counts it.

#include <sys/types.h>

#include <map>
#include <vector>

#include "util/fs/fd.h"

namespace opsmith {

class CoreWaits {
 public:
  explicit CoreWaits(pid_t process) : process_(process) {}

  /// The longest that any of these threads of the process has waited since the last call that named it, or else since
  /// it started. Zero where the system keeps no such count.
  double longest_since_last(const std::vector<pid_t>& threads);

 private:
  struct Counter {
    Fd file;
    double seconds = 0;
  };

  pid_t process_;
  std::map<pid_t, Counter> counters_;
};

}  // namespace opsmith
