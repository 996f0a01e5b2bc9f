#pragma once

#include <deque>
#include <map>
#include <memory>
#include <set>

#include "measure/session/runner_process.h"

namespace opsmith {

/// One build of one kernel for one dtype, with its processes and what they have shown. The kernel, its
/// sanitizer build, the baseline and the rival are all this, so all are called, checked and timed alike.
class Contestant {
 public:
  Contestant(const Builder& builder, BuildOrder order, RunnerSetup setup);

  /// Either may run beside the other.
  void build();
  void prepare_runner();

  const Builder& builder() const { return builder_; }
  const Binary& binary() const { return binary_; }
  bool is_sanitized() const { return order_.sanitized; }
  /// Whether it was built, and no call has gone wrong.
  bool is_running() const { return binary_.is_loadable() && !fault_; }
  const std::optional<Fault>& fault() const { return fault_; }

  /// Starts a process ahead of its use, so that its sandbox is set up while the compiler works.
  void start_spare(Arena& arena);
  void await_spares();
  /// Ends the current process, and goes on in a spare one or else a new one.
  void next_process(Arena& arena);
  void end_processes();

  /// From now on `tool` starts each process, and may write to `reports`.
  void use_tool(const Strings& tool, const fs::path& reports = {});
  /// Lets the current process end by itself, so that its tool reports.
  void finish_process();
  /// Throws if the device cannot be used. It needs no kernel.
  void probe_device(Arena& arena);
  /// Null on a host.
  const Device* device() const { return setup_.device.get(); }
  const std::optional<std::string>& device_name() const { return device_name_; }

  /// Calls the kernel on one trial and compares its outputs. Returns the seconds of the batch, or nothing after a
  /// fault. No process may be given the same trial twice.
  std::optional<double> run(const Truth& truth, bool against_front);

  /// In the order in which they were first run.
  std::vector<TrialEvidence> trials() const;
  bool is_precise() const { return precise_; }
  double seconds_in_kernel() const { return seconds_in_kernel_; }

 private:
  struct Record {
    TrialEvidence evidence;
    std::set<uint64_t> digests;
  };
  void check(const Truth& truth, const protocol::Arrangement& arrangement);

  const Builder& builder_;
  BuildOrder order_;
  TempDir folder_{cache_scratch()};
  RunnerSetup setup_;
  Binary binary_;
  std::deque<std::unique_ptr<RunnerProcess>> spares_;
  std::unique_ptr<RunnerProcess> process_;
  size_t processes_used_ = 0;
  std::optional<Fault> fault_;
  std::vector<Record> records_;
  std::map<const Truth*, size_t> record_of_;
  Fd filter_;
  std::optional<std::string> device_name_;
  bool precise_ = true;
  double seconds_in_kernel_ = 0;
};

}  // namespace opsmith
