#pragma once

#include <cstdint>
#include <span>

#include "evidence/evidence.h"

namespace opsmith {

/// Adds up the errors of an output, for a kernel and for its yardstick alike.
struct ErrorSums {
  /// Errors are relative to |truth| + scale.
  float scale = 1;
  int64_t count = 0;
  double sum = 0;
  double max = 0;
  /// Relative to |truth| + 1e-7, for MERE and MARE.
  double customary_sum = 0;
  double customary_max = 0;
  /// Places where one side is NaN or infinite and the other is not the same. They add no error.
  int64_t nonfinite_mismatches = 0;

  /// The largest errors among some values.
  struct Largest {
    float absolute = 0;
    double relative = 0;  ///< infinite if a NaN or an infinity does not match
  };

  Largest add(std::span<const float> got, const float* truth);
  ErrorStats stats() const { return {count > 0 ? sum / static_cast<double>(count) : 0, max}; }

  /// The error of one value: 0 for a matching NaN or infinity, and infinite for one that does not match.
  double error_of(float got, float truth) const;
};

}  // namespace opsmith
