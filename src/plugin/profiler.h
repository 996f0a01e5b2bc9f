#pragma once

#include "evidence/evidence.h"

namespace opsmith {

/// A device's profiler. A final verdict runs each listed case once under it. It only advises, so one that is missing
/// is passed over, and one that fails costs a warning.
class Profiler {
 public:
  virtual ~Profiler() = default;

  /// The program that starts the runner. {output} stands for a folder that it may write to.
  virtual Strings command() const = 0;
  /// What it has left in that folder. Throws an Error if that holds no counters.
  virtual Counters read(const fs::path& output) const = 0;
  /// What the counters suggest to the kernel's author. A review replays this, so it reads nothing else.
  virtual Strings advise(const Counters& counters) const = 0;
};

}  // namespace opsmith
