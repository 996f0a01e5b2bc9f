#pragma once

#include <optional>
#include <string>

#include "mfu/profile.h"
#include "op/operator.h"
#include "util/proc/sandbox.h"

namespace opsmith {

enum class Depth {
  /// No kernel: compile the reference, cache truth, calibrate, and refuse an unfit operator.
  prepare,
  /// The shown cases, the edge sizes and a short timing. Never final.
  quick,
  full,
};
OPSMITH_DECLARE_JSON(Depth);

/// What a worker does with the operator's source.
enum class SourcePart {
  beside,     ///< runs it in turns with the kernel, if it is the baseline
  elsewhere,  ///< leaves it out: another request runs it
  alone,      ///< runs nothing else; goes with Depth::prepare
};
OPSMITH_DECLARE_JSON(SourcePart);

/// All that a worker needs to measure one kernel. It names no file on the sender's machine.
struct Request {
  FileTree op_files;
  std::string op_origin;  ///< for messages
  Direction direction = Direction::forward;
  std::string target;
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
  std::optional<SourcePart> source_part;  ///< none: beside
};
OPSMITH_DECLARE_JSON(Request);

}  // namespace opsmith
