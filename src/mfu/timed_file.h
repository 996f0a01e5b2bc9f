#pragma once

#include <string>
#include <vector>

#include "mfu/ceiling.h"
#include "util/fs/files.h"

namespace opsmith::mfu {

/// The timed cases of a verification.json: opsmith's, or one of ascendc-port-orchestrator's.
class TimedFile {
 public:
  /// `kind` gives what the file does not: the class and its options, and a dtype for cases that name none.
  /// A file that is not JSON, or that has no times, is an InputError.
  TimedFile(const fs::path& file, const Problem& kind, const Launch& launch);

  CeilingReport assess(const Profile& hardware) const;

  /// Sets the file's `mfu_ceiling`, and changes no other byte.
  void inject(const CeilingReport& report) const;

 private:
  fs::path file_;
  std::string text_;
  std::vector<MeasuredWork> cases_;
  std::vector<SkippedCase> unreadable_;
};

}  // namespace opsmith::mfu
