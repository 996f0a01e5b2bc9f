#pragma once

#include "evidence/evidence.h"
#include "measure/truth/truth.h"

namespace opsmith {

/// What a batch of calls left in one output.
struct Slices {
  const std::byte* first = nullptr;
  size_t stride = 0;
  /// The byte that filled it beforehand, if one did.
  std::optional<uint8_t> poison;

  const std::byte* of_call(size_t call) const { return first + call * stride; }
};

/// The raw statistics of one output. Its worst values are looked up only if it breaks the precision rule.
OutputEvidence compare_output(const Truth& truth, size_t tensor, const Slices& got);

}  // namespace opsmith
