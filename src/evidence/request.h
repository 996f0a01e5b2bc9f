#pragma once

#include <optional>
#include <string>

#include "mfu/profile.h"
#include "op/operator.h"
#include "util/proc/sandbox.h"

namespace opsmith {

/// What a worker is asked to do.
enum class Task {
  /// Builds, checks and times the request's kernel.
  measure,
  /// Needs no kernel. It caches the truth, calibrates, and refuses an unfit operator, a broken baseline or a missing
  /// device, so that these show before an agent is paid.
  prepare,
  /// Checks and times the operator's source alone, where it cannot take turns with the kernel.
  measure_source,
  /// Measures the machine's peaks afresh, and gives only `hardware`.
  calibrate,
};
OPSMITH_DECLARE_JSON(Task);

/// How thoroughly a kernel is measured.
enum class Depth {
  quick,  ///< the shown cases, the edge sizes and a short timing; never final
  full,
};
OPSMITH_DECLARE_JSON(Depth);

/// All that a worker needs to measure one kernel. It names no file on the sender's machine.
struct Request {
  Operator op;  ///< travels as its files, and is parsed again on arrival
  Direction direction = Direction::forward;
  std::string target;
  Task task = Task::measure;
  Depth depth = Depth::full;
  FileTree kernel;
  /// Replaces the operator's own baseline, as when optimize starts from a given kernel.
  std::optional<FileTree> baseline;
  /// A kernel to beat, such as the best so far. It is timed in turns with the kernel.
  std::optional<FileTree> rival;
  /// Chooses the held-back cases. Empty: the worker's own secret does.
  std::string seed;
  /// How many held-back cases an author has seen fail. They stay, and as many new ones are added.
  int revealed_cases = 0;
  std::string hw;   ///< empty: the target's own calibration
  int threads = 0;  ///< 0: as op.yaml says
  SandboxKind sandbox = SandboxKind::bubblewrap;

  // The Lane sets these.
  std::optional<mfu::Profile> profile;  ///< what `hw` names on the sender's machine
  std::optional<int> device;
  bool source_runs_apart = false;  ///< leave the source out: another request measures it
};
OPSMITH_DECLARE_JSON(Request);

}  // namespace opsmith
