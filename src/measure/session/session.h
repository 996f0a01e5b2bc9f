#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "measure/session/arena.h"
#include "measure/session/crew.h"
#include "measure/session/device_clock.h"
#include "measure/toolchain/builder.h"

namespace opsmith {

/// A sanitizer or a profiler that starts a device's runner.
struct Tool {
  Strings command;   ///< empty: none. {output} stands for `reports`.
  fs::path reports;  ///< a folder that it may write to
};

/// What every process of one binary starts from. The kernel's library may arrive after they have started.
struct SessionSetup {
  const Builder* builder = nullptr;  ///< that built the runner
  fs::path folder;  ///< holds "runner" and "kernel.so", and is all that the kernel sees beside `libraries`
  Strings libraries;
  std::vector<int> cores;
  SandboxKind sandbox = SandboxKind::bubblewrap;
  bool sanitized = false;
  const Interpreter* interpreter = nullptr;  ///< `folder` then has the kernel's files in source/
  Tool tool;
  Crew* crew = nullptr;  ///< for timed trials
};

/// Ends a run of trials; the kernel is to blame.
struct KernelFault {
  Fault fault;
};

/// What was seen of the calls that were made at once, beside their outputs.
struct CallFacts {
  double seconds = 0;  ///< of all of them, less the handshake
  /// For how long other work on the machine held them up. Where that is known exactly, `seconds` leaves it out.
  double lost_seconds = 0;
  double cold_start_seconds = 0;    ///< on a host: the most of `seconds` that a loop would not pay; see cold_start.h
  double consumer_seconds = 0;      ///< on a host: what the next operator pays, beside `seconds`, to fetch the outputs
  bool has_threads = false;         ///< on a host: the process has started some
  std::optional<int64_t> launches;  ///< on a device: the fewest that any one call made
  std::optional<std::string> device;   ///< as its runtime names it
  std::optional<ClockReading> clocks;  ///< what `seconds` was made of, where a device's own clock timed them
  bool left_its_stream = false;        ///< on a device: some launch of the process so far was not on op::Args::stream
};

/// One sandboxed process of one kernel, on whatever its target runs it on. Making one starts the process and returns at
/// once. The thread that does so, and its setup and arena, must outlive it.
class Session {
 public:
  virtual ~Session() = default;

  /// Waits until the process has started. It does not touch the device yet.
  virtual void await_start() = 0;

  /// Takes the device. No kernel has run yet, so a failure is a SurroundingsError. The first `run` does this itself.
  virtual void open() = 0;

  /// Loads the kernel if need be, and calls it on the trial's inputs from `first_call` on. The outputs are then in the
  /// arena. Throws KernelFault.
  virtual CallFacts run(const Truth& truth, size_t first_call, const protocol::Arrangement& arrangement) = 0;

  /// After a `run` that gave `cold_start_seconds`: makes its first call many times, and returns the seconds of one.
  /// That was `fresh_call_seconds` the first time. The outputs are then of no use. Throws KernelFault.
  virtual double time_in_loop(const Truth& /*truth*/, double fresh_call_seconds) { return fresh_call_seconds; }

  /// Lets the process end by itself, so that its tool reports. Throws KernelFault if that found a fault.
  virtual void finish() = 0;
};

/// The first chooses among the others by the target's manifest.
std::unique_ptr<Session> start_session(const SessionSetup& setup, Arena& arena);
std::unique_ptr<Session> start_host_session(const SessionSetup& setup, Arena& arena);
std::unique_ptr<Session> start_emulated_session(const SessionSetup& setup, Arena& arena);
std::unique_ptr<Session> start_interpreted_session(const SessionSetup& setup, Arena& arena);
std::unique_ptr<Session> start_device_session(const SessionSetup& setup, Arena& arena);

/// The tool for each pass of the sanitizer build. Where the build checks itself, that is one pass with no tool.
std::vector<Tool> sanitizer_tools(const Target& target);

}  // namespace opsmith
