#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "measure/session/freezer.h"
#include "measure/session/session.h"

namespace opsmith {

/// How a session starts its runner.
struct RunnerLaunch {
  Command command;  ///< in the sandbox's paths, and without the channel and the arena
  SandboxPolicy policy;
  int filter_fd = -1;  ///< what the runner installs before it loads the kernel
  /// Picks a sanitizer's report out of what the process has printed. An empty string means none.
  std::function<std::string(const std::string& printed)> find_report;
};

/// The runner's arguments, and the mount that they refer to.
RunnerLaunch plain_launch(const SessionSetup& setup);

/// The seconds that a trial's calls may take. `slowdown` is how many times slower than a plain build they are.
double call_time_limit(const Truth& truth, const SessionSetup& setup, double slowdown = 1);

/// The process of a runner, and the channel to it. It is stopped except while it serves a message, so it can neither
/// work ahead, nor finish late, nor disturb another's turn. The clock is here, outside it.
class RunnerProcess {
 public:
  RunnerProcess(const SessionSetup& setup, Arena& arena, RunnerLaunch launch);
  RunnerProcess(const RunnerProcess&) = delete;
  RunnerProcess& operator=(const RunnerProcess&) = delete;
  ~RunnerProcess();

  /// If it does not start, that is a SurroundingsError: no kernel has run yet.
  void await_start();
  pid_t pid() const { return pid_; }
  Freezer& freezer() { return *freezer_; }

  /// Takes the arena, then resumes it, sends, waits for its answer and stops it. Returns the seconds of that. Any
  /// answer but `done`, or none within `limit` seconds, throws KernelFault.
  double exchange(protocol::Verb verb, double limit);
  /// The last answer.
  const protocol::Reply& reply() const { return reply_; }

  /// Finds what an exchange costs when the runner has nothing to do. That is taken off every time, so it must be
  /// measured before the kernel is loaded, which could otherwise make it seem longer.
  void measure_handshake();
  double handshake_seconds() const { return handshake_seconds_; }

  /// Tells the runner where the trial's tensors lie in it.
  void arrange(const Trial& trial, const protocol::Arrangement& arrangement, double limit);

  /// Has the runner make the calls that were arranged, and returns their seconds. `once_resumed` is on the clock.
  double call(double limit, const std::function<void()>& once_resumed = {});

  /// Has it make the first of those `calls` times over, and returns their seconds.
  double repeat(uint64_t calls, double limit);

  /// Throws KernelFault if the calls have written outside the outputs.
  void require_intact_bands();

  /// All that it has printed since the last time.
  std::string take_printed();

  /// Lets it end by itself.
  void await_exit(double limit);

  /// Throws KernelFault if a sanitizer has printed a report.
  void require_no_report();

 private:
  double exchange(const void* message, size_t size, double limit, const std::function<void()>& once_resumed = {});
  protocol::Reply await_reply(double limit);
  void drain_output();
  std::string report() const;
  [[noreturn]] void fail(Fault::Kind kind, const std::string& what);
  [[noreturn]] void fail_by_exit();

  const SessionSetup& setup_;
  Arena& arena_;
  std::function<std::string(const std::string&)> find_report_;
  Fd channel_;
  Fd output_;
  std::unique_ptr<Process> process_;
  pid_t pid_ = 0;  ///< of the runner inside the sandbox, as we see it
  std::optional<Freezer> freezer_;
  uint64_t serial_;
  double handshake_seconds_ = 0;
  const Trial* trial_ = nullptr;  ///< the latest
  const protocol::Arrangement* arrangement_ = nullptr;
  std::string printed_;
  protocol::Reply reply_;
};

}  // namespace opsmith
