#pragma once

#include <optional>
#include <string>

#include "engine/steps/original_baseline.h"
#include "engine/workspace/recorder.h"
#include "gates/registry.h"
#include "plugin/mode.h"

namespace opsmith {

/// A request for this job's operator, with no kernel yet.
Request job_request(const Job& job, const Operator& op, Direction direction, const std::string& seed);

/// What the steps of one started phase share. Each step derives what is left to do from the history, so
/// running it again after a kill is safe.
struct Phase : PhaseContext {
  Phase(Recorder& recorder, int number);

  Recorder& recorder;
  const Workspace& workspace;
  const int number;
  const Operator op;
  const Direction direction;
  const Mode mode;
  const GateRegistry gates;
  const OriginalBaseline baseline;

  const PhaseHistory& history() const { return workspace.history.phases[number - 1]; }
  fs::path folder_of(int attempt) const { return workspace.attempt_folder(number, attempt); }
  /// An InputError if the files are not the ones that the journal saw.
  FileTree kernel_of(int attempt) const;

  /// The latest earlier phase that wrote a kernel of this direction.
  const PhaseHistory* earlier_phase(Direction wanted) const;
  /// --kernel; else, for a mode that needs one, the last phase's kernel or the operator's own; else empty.
  FileTree starting_kernel() const;
  /// A request with the user's original baseline and the workspace's held-back cases, and no kernel yet.
  Request request(Depth depth) const;
  /// Readies the lane for this phase, with no kernel.
  Request preparation() const;
  /// Any thread may call it.
  Evidence measure(const Request& request) const { return recorder.host().measure(workspace.job, request); }

  void record(Event event) const;

  // What a mode's library sees of it.
  PhaseInfo info() const override;
  std::vector<AttemptInfo> attempts() const override;
  AttemptInfo attempt(int id) const override;
  FileTree files_of(int attempt) const override;
  void record_verdict(int attempt, const Verification& verdict, const std::string& why) const override;
  std::string key(const Strings& parts) const override;
  void say(const std::string& text) const override;
};

/// The steps. Each is in a file of its own.
void measure_start(const Phase& phase);
/// False if the round waits for a person.
bool run_round(const Phase& phase, const State& state);
void measure_round(const Phase& phase);
/// Refuses, unmeasured, a kernel that the run is about to measure. Any other attempt is an InputError.
void abandon_attempt(const Phase& phase, int id);
void deliver_best(const Phase& phase);
void archive_delivery(const Phase& phase);

/// Gives an attempt its branch, such as 1-port/001, in the workspace's git repository.
void commit_attempt(const Phase& phase, int attempt);

/// Writes an attempt's meta.json, with the stages of its evidence if it has any.
void write_meta(const Phase& phase, int attempt);

}  // namespace opsmith
