#pragma once

#include <cstdint>
#include <string>

#include "util/base/hash.h"

namespace opsmith {

/// SplitMix64. The standard distributions are slower, and differ between libraries.
class Random {
 public:
  explicit Random(const Strings& seed) : state_(std::stoull(sha256_of_parts(seed).substr(0, 16), nullptr, 16)) {}

  uint64_t bits() {
    uint64_t mixed = state_ += 0x9E3779B97F4A7C15U;
    mixed = (mixed ^ (mixed >> 30U)) * 0xBF58476D1CE4E5B9U;
    mixed = (mixed ^ (mixed >> 27U)) * 0x94D049BB133111EBU;
    return mixed ^ (mixed >> 31U);
  }
  /// In [0, 1).
  double uniform() { return static_cast<double>(bits() >> 11U) * 0x1p-53; }
  /// Both ends included.
  int64_t between(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(bits() % static_cast<uint64_t>(high - low + 1));
  }

 private:
  uint64_t state_;
};

}  // namespace opsmith
