#pragma once

#include "engine/workspace/workspace.h"

namespace opsmith {

/// What every phase of one direction states its speed-up against: the baseline that the first of them had.
struct OriginalBaseline {
  enum class Kind {
    stated,          ///< op.yaml's, which the worker finds by itself. There may be none
    given,           ///< the kernel that the user gave the first phase to improve
    own_kernel,      ///< the operator's kernel/, where op.yaml asks for no baseline
    first_accepted,  ///< the first phase's result, which stands in where the user has nothing to compare with
  };
  Kind kind = Kind::stated;
  int first_phase = 0;

  /// That of the started phase `number`.
  static OriginalBaseline of(const Workspace& workspace, const Operator& op, int number);

  /// Says in the evidence which kernel the baseline was, if it was a kernel.
  void label(Evidence& evidence) const;
};

}  // namespace opsmith
