#pragma once

#include <memory>
#include <optional>
#include <string>

#include "measure/session/arena.h"
#include "measure/session/freezer.h"
#include "measure/toolchain/builder.h"

namespace opsmith {

/// What every process of one binary starts from. The kernel's library may arrive after they have started.
struct RunnerSetup {
  fs::path folder;  ///< holds "runner" and "kernel.so", and is all that the kernel sees beside `libraries`
  Strings libraries;
  Environment environment;
  std::vector<int> cores;
  SandboxKind sandbox = SandboxKind::bubblewrap;
  bool sanitized = false;
  int filter_fd = -1;
  std::shared_ptr<const Device> device;
  DeviceAccess access;
  Strings tool;      ///< a sanitizer or profiler that starts the runner
  fs::path reports;  ///< a folder that the tool may write to
  Strings launcher;
};

/// Ends a run of trials; the kernel is to blame.
struct KernelFault {
  Fault fault;
};

/// One sandboxed process of one kernel. It is stopped except while it serves a message, so it can neither work
/// ahead, nor finish late, nor disturb another's turn. The clock is here, outside it.
class RunnerProcess {
 public:
  /// Returns at once. The thread that calls this must outlive the object.
  RunnerProcess(const RunnerSetup& setup, Arena& arena);
  RunnerProcess(const RunnerProcess&) = delete;
  RunnerProcess& operator=(const RunnerProcess&) = delete;
  ~RunnerProcess();

  /// Waits until it has started. If it does not, that is a SurroundingsError: no kernel has run yet.
  void await_start();

  /// The first call does this by itself. A device that cannot be used is a SurroundingsError.
  void open_device();

  /// Loads the kernel if need be, and calls it on the trial's inputs. Returns the seconds that the batch took,
  /// less the handshake. The outputs are then in the arena. Throws KernelFault.
  double call(const Truth& truth, const protocol::Arrangement& arrangement);

  /// Lets it end by itself, so that its tool reports. Throws KernelFault if that found a fault.
  void finish();

  /// On a device: its name, and the fewest launches of any call in the last batch.
  const std::string& device_name() const { return device_name_; }
  int64_t launches() const { return launches_; }

  Arena& arena() const { return arena_; }

 private:
  void load();
  void measure_handshake();
  std::vector<int> cores_for(const Trial& trial) const;
  /// Brings the tensors, and the system's code that a handshake runs, into the caches. The process stays stopped.
  void rehearse(const protocol::Arrangement& arrangement);
  void await_exit(double limit);
  void refuse_if_reported();
  /// Resumes it, sends, waits for its answer and stops it. Returns the seconds from first to last.
  double exchange(const void* message, size_t size, double limit);
  protocol::Reply await_reply(double limit);
  void drain_output();
  [[noreturn]] void fail(Fault::Kind kind, const std::string& what);
  [[noreturn]] void fail_by_exit();

  const RunnerSetup& setup_;
  Arena& arena_;
  Fd channel_;
  Fd output_;
  std::unique_ptr<Process> process_;
  std::optional<Freezer> freezer_;
  uint64_t serial_;
  bool loaded_ = false;
  double handshake_seconds_ = 0;
  bool threadless_ = false;
  const Trial* trial_ = nullptr;  ///< the latest
  const protocol::Arrangement* arrangement_ = nullptr;
  std::string printed_;
  protocol::Reply reply_;
  std::string device_name_;
  int64_t launches_ = 0;
};

}  // namespace opsmith
