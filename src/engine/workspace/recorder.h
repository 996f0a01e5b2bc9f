#pragma once

#include <mutex>

#include "engine/workspace/host.h"
#include "engine/workspace/workspace.h"
#include "util/base/clock.h"
#include "workflow/journal.h"

namespace opsmith {

/// Takes a workspace's lock, and makes its folder. If another engine has it, that is a SurroundingsError.
FileLock lock_workspace(const fs::path& root);

/// The one writer of a locked workspace's journal. It keeps the history in step with it.
class Recorder {
 public:
  explicit Recorder(Workspace workspace, RunHost& host = lone_host());

  /// Not to be read while other threads record.
  const Workspace& workspace() const { return workspace_; }
  RunHost& host() const { return host_; }

  /// Fills in the time, and the phase and the states where they are not given. Any thread may call it.
  /// An event that does not follow from the history is an InputError, and nothing is written.
  void record(Event event);

  /// The history's, with the time since the last event.
  Spend spend() const;

 private:
  double elapsed() const { return earlier_seconds_ + clock_.seconds(); }

  Workspace workspace_;
  RunHost& host_;
  JournalWriter journal_;
  double earlier_seconds_;
  Stopwatch clock_;
  std::mutex mutex_;
};

}  // namespace opsmith
