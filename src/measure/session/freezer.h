#pragma once

#include <sched.h>
#include <sys/types.h>

#include <chrono>
#include <vector>

#include "util/fs/fd.h"

namespace opsmith {

/// Stops and resumes a process that is not our child.
class Freezer {
 public:
  explicit Freezer(pid_t pid);

  /// On return no thread of it can run another instruction of its own. Each has a stop signal pending, which the
  /// system handles before it returns to the thread, so there is no need to wait for them to be scheduled.
  /// Returns the moment at which the last of them was signalled.
  std::chrono::steady_clock::time_point stop();
  /// Gives up the core until the threads have handled that signal. Till then the system counts them as waiting to run.
  void await_stopped() const;
  void resume() const;
  void kill() const;

  std::vector<pid_t> list_threads() const;
  /// Those that the last stop saw.
  const std::vector<pid_t>& threads() const { return threads_; }
  /// The processor time of all the threads that it has ever had. NaN once it has ended.
  double cpu_seconds() const;
  /// Spreads the threads that the last stop saw over the cores, or they might wake up on the same one and spin
  /// there. A lone thread keeps them all, since threads that it starts inherit them.
  void pin(const std::vector<int>& cores);

 private:
  void send(int signal) const;
  bool is_ready_to_run(pid_t thread) const;

  pid_t pid_;
  Fd process_;
  Fd tasks_;
  std::vector<pid_t> threads_;
  std::vector<pid_t> pinned_threads_;
  std::vector<int> pinned_cores_;
};

/// Keeps the calling thread, and the processes that it starts, on these cores while it lives.
class PinnedScope {
 public:
  explicit PinnedScope(const std::vector<int>& cores);
  PinnedScope(const PinnedScope&) = delete;
  PinnedScope& operator=(const PinnedScope&) = delete;
  ~PinnedScope();

 private:
  cpu_set_t before_{};
};

}  // namespace opsmith
