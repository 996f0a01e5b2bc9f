#pragma once

#include <sys/types.h>

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "util/base/text.h"
#include "util/fs/files.h"

namespace opsmith {

using Environment = std::map<std::string, std::string>;

Environment inherited_environment();

/// A program to start. No shell reads any of it.
struct Command {
  Strings argv;
  Environment environment;        ///< all of it: nothing is inherited
  fs::path directory;             ///< empty: the caller's
  std::map<int, int> fds;         ///< the child's number to ours; 0, 1 and 2 default to /dev/null
  std::map<int, int64_t> limits;  ///< setrlimit resource to value
};

struct ExitStatus {
  int code = 0;
  int signal = 0;
  bool ok() const { return code == 0 && signal == 0; }
  /// bubblewrap reports its child's signal as 128 more than its number.
  ExitStatus unwrapped() const { return code > 128 && code < 160 ? ExitStatus{0, code - 128} : *this; }
  /// "exit status 1" or "signal 11 (Segmentation fault)".
  std::string describe() const;
};

/// Owns a child, which leads a session of its own. The destructor kills its process group, and so does the death
/// of this process. The child is also killed when the *thread* that started it ends, so that thread must outlive
/// this object.
class Process {
 public:
  /// A program that cannot be started is a SurroundingsError.
  explicit Process(const Command& command);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  pid_t pid() const { return pid_; }
  /// Polls as readable once the child has ended.
  int exit_fd() const { return exit_fd_.get(); }
  /// Nothing if the child still runs after `seconds`.
  std::optional<ExitStatus> wait(double seconds);
  /// Signals the process group.
  void signal(int number) const;
  /// Kills the process group and waits for the child.
  ExitStatus kill();

 private:
  pid_t pid_ = -1;
  Fd exit_fd_;
  std::optional<ExitStatus> status_;
};

struct RunOptions {
  std::string input;
  double timeout_seconds = 600;
  size_t max_output = size_t{16} << 20U;  ///< of each stream; the rest is dropped
  /// Called many times a second while the command runs. The time that it takes does not count against the time-out.
  std::function<void(const Process&)> while_running;
};

struct RunResult {
  ExitStatus status;
  bool timed_out = false;
  std::string out;
  std::string err;
  bool ok() const { return status.ok() && !timed_out; }
};

/// Runs a command to its end and captures what it prints.
RunResult run_command(Command command, const RunOptions& options = {});

}  // namespace opsmith
