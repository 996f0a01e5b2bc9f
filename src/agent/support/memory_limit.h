#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "plugin/backend.h"
#include "util/base/clock.h"

namespace opsmith {

/// -B max_memory_mb, over a program and all that it starts. It is polled: the system's own limits bind one process,
/// and count the addresses that a JavaScript runtime or a sanitizer reserves and never uses.
class MemoryLimit {
 public:
  static constexpr const char* option = "max_memory_mb";
  static constexpr double poll_seconds = 0.25;

  MemoryLimit(pid_t program, const BackendOptions& options);

  /// Why the turn must end now. Cheap enough to call for every line.
  std::optional<std::string> exceeded();

 private:
  pid_t program_;
  double megabytes_;
  Stopwatch since_poll_;
};

}  // namespace opsmith
