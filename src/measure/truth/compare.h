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

/// The statistics of one output, and its worst values. No rule enters them.
OutputEvidence compare_output(const Truth& truth, size_t tensor, const Slices& got);

/// Two results for the same output as one, with the worse of each figure.
OutputEvidence worst_of(const OutputEvidence& one, const OutputEvidence& other);

}  // namespace opsmith
