#pragma once

#include "evidence/verification.h"

namespace opsmith {

/// Where a phase, a run or an operator of a batch stands. `interrupted` can be resumed. From `pass` on they are
/// final, and each is worse than the one before. Only a batch has `error`: the operator's own files kept it from
/// being judged.
enum class Standing { not_started, running, interrupted, waiting, pass, below_threshold, fail, error };
OPSMITH_DECLARE_JSON(Standing);

/// Where a delivery with this verdict stands.
inline Standing standing_of(Status status) {
  if (status == Status::pass) return Standing::pass;
  return status == Status::below_threshold ? Standing::below_threshold : Standing::fail;
}

/// Whether the work has ended with correct results, fast enough or not.
inline bool is_accepted(Standing standing) {
  return standing == Standing::pass || standing == Standing::below_threshold;
}

}  // namespace opsmith
