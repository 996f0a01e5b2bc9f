#pragma once

#include "measure/session/core_waits.h"
#include "measure/session/runner_process.h"

namespace opsmith {

/// The runner alone in a sandbox with its libraries, and with a limit on its memory.
RunnerLaunch host_launch(const SessionSetup& setup, const Arena& arena);

/// A kernel that computes on this machine's processor, straight from the arena.
class HostSession : public Session {
 public:
  /// `slowdown` is how many times longer than on the processor itself a call may take.
  HostSession(const SessionSetup& setup, Arena& arena, RunnerLaunch launch, double slowdown = 1);

  void await_start() override { runner_.await_start(); }
  void open() override;
  CallFacts run(const Truth& truth, size_t first_call, const protocol::Arrangement& arrangement) override;
  double time_in_loop(const Truth& truth, double fresh_call_seconds) override;
  void finish() override {}

 private:
  /// Calls `job` for each share of the tensors, on the core whose thread will take that share.
  void on_each_core(bool is_threaded, const std::function<void(const Share&)>& job) const;
  double seconds_to_read_outputs(const protocol::Arrangement& arrangement, bool is_threaded) const;
  CallFacts timed_call(const Truth& truth, size_t first_call, const protocol::Arrangement& arrangement, double limit);
  CallFacts call_noting_waits(double limit);

  const SessionSetup& setup_;
  Arena& arena_;
  RunnerProcess runner_;
  double slowdown_;
  bool is_loaded_ = false;
  std::optional<CoreWaits> kernels_waits_;
  CoreWaits own_waits_;
  /// The last trial, if the process had never started a thread by its end.
  std::optional<TrialId> threadless_trial_;
};

}  // namespace opsmith
