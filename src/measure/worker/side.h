#pragma once

#include <optional>

#include "evidence/evidence.h"
#include "measure/session/device_clock.h"

namespace opsmith {

/// Of all the calls of one trial.
struct TrialTime {
  double seconds = 0;
  /// For how long other work on the machine held them up. `seconds` may or may not include that.
  double lost_seconds = 0;
  std::optional<ClockReading> clocks;  ///< as in CallFacts
};

/// The kernel, the baseline or the rival, for one dtype, as a contest sees it. Trials and arenas go by their numbers.
class Side {
 public:
  virtual ~Side() = default;

  /// Whether it was built, and no call has gone wrong.
  virtual bool is_running() const = 0;
  /// Whether some result was wrong beyond any question.
  virtual bool is_far_off() const = 0;

  /// Starts a process ahead of its use, so that its sandbox is set up while the compiler works.
  virtual void start_spare(size_t arena) = 0;
  /// Does all that is slow and must not happen during a timing. The caller holds no Lease.
  virtual void get_ready_for_timing() = 0;
  /// Ends the current process, and goes on in a spare one that has this arena, or else in a new one.
  virtual void next_process(size_t arena) = 0;
  virtual void end_processes() = 0;

  /// Nothing after a fault. No process may be given a trial twice.
  virtual std::optional<TrialTime> run(size_t trial, bool against_front) = 0;

  /// What it has shown, as a baseline or a rival.
  virtual WitnessEvidence witness() const = 0;
  /// What running it has cost, without its build.
  virtual double seconds_spent() const = 0;
};

}  // namespace opsmith
