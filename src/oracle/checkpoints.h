#pragma once

// Replays a computation's windows from the last to the first, with a fixed number of processes.
//
// A reference is arbitrary C++, so the only way to save its state is to fork. A checkpoint is a process that waits
// at the start of a window, and answers for all windows from there to some end. It forks a child that runs on to a
// later window and takes over the windows from that one on. When the child is done, it does the same for those that
// are left, and at last records its own. The splits follow Griewank's binomial schedule, under which the work is
// repeated only a few times: at most 7 for a thousand windows.

#include <stdint.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>

#include "resources.h"

namespace opsmith::oracle {

class Checkpoints {
 public:
  /// The most that are alive at once, beside the process that sweeps.
  static constexpr uint64_t max_processes = 7;

  /// Forks the first checkpoint, and returns true in it. It must then begin the computation.
  bool start(uint64_t windows) {
    if (pipe(requests_) != 0 || pipe(replies_) != 0) exit_unavailable("pipe");
    first_ = fork_or_exit();
    // Each side then reads the end of a file when the other dies.
    close(first_ == 0 ? requests_[1] : replies_[1]);
    own_window_ = 0;
    end_window_ = windows;
    spare_processes_ = max_processes - 1;
    return first_ == 0;
  }

  /// In the sweeping process: returns when the last window that was not yet recorded has been.
  void request_window() {
    char byte = 0;
    if (write(requests_[1], &byte, 1) != 1 || read(replies_[0], &byte, 1) != 1) exit_unavailable("a checkpoint");
  }

  /// In the sweeping process, after the first window.
  void finish() {
    wait_for(first_);
    for (const int fd : {requests_[0], requests_[1], replies_[0]}) close(fd);
  }

  /// In a checkpoint, at the start of each window. True if this process must record it, and false to run past it.
  bool reach(uint64_t window) {
    if (window < own_window_) return false;
    while (end_window_ - window > 1) {
      const uint64_t split = window + windows_to_keep(end_window_ - window);
      const pid_t child = fork_or_exit();
      if (child == 0) {
        own_window_ = split;
        --spare_processes_;
        return false;
      }
      wait_for(child);
      end_window_ = split;
    }
    char byte = 0;
    if (read(requests_[0], &byte, 1) != 1) _exit(EX_UNAVAILABLE);
    return true;
  }

  /// In a checkpoint that has recorded its window.
  [[noreturn]] void hand_over() { _exit(write(replies_[1], "", 1) == 1 ? 0 : EX_UNAVAILABLE); }

 private:
  static pid_t fork_or_exit() {
    const pid_t child = fork();
    if (child < 0) exit_unavailable("fork");
    return child;
  }

  /// The computation has already run once without fault, so whatever ends a checkpoint is the machine's doing.
  static void wait_for(pid_t child) {
    int status = 0;
    if (waitpid(child, &status, 0) < 0 || status != 0) exit_unavailable("a checkpoint");
  }

  /// How many windows can be reversed with so many more processes, if none is run past more than `repeats` times.
  static uint64_t capacity(uint64_t processes, uint64_t repeats) {
    uint64_t binomial = 1;
    for (uint64_t i = 1; i <= processes; ++i) binomial = binomial * (repeats + i) / i;
    return binomial;
  }

  /// The child has one process fewer for its share, and the windows that it runs past have one repeat fewer left.
  uint64_t windows_to_keep(uint64_t windows) const {
    uint64_t repeats = 1;
    while (capacity(spare_processes_, repeats) < windows) ++repeats;
    const uint64_t childs_most = std::min(windows - 1, capacity(spare_processes_ - 1, repeats));
    return std::max(windows - childs_most, repeats < 2 ? 1 : capacity(spare_processes_, repeats - 2));
  }

  int requests_[2] = {};
  int replies_[2] = {};
  pid_t first_ = 0;
  uint64_t own_window_ = 0;
  uint64_t end_window_ = 0;
  uint64_t spare_processes_ = 0;
};

}  // namespace opsmith::oracle
