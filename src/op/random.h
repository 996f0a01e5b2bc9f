#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "util/base/hash.h"

namespace opsmith {

/// SplitMix64. The standard distributions are slower, and differ between libraries.
class Random {
 public:
  explicit Random(const Strings& seed) : state_(std::stoull(sha256_of_parts(seed).substr(0, 16), nullptr, 16)) {}

  uint64_t bits() { return bits_at(state_ += step); }
  /// Fills `values` from a normal distribution with mean 0 and variance 1. Their number must be even.
  void normals(std::span<float> values);
  /// Multiplies each value by its own factor, drawn evenly from 1 - reach to 1 + reach.
  void disturb(std::span<double> values, double reach);
  /// In [0, 1).
  double uniform() { return static_cast<double>(bits() >> 11U) * 0x1p-53; }
  /// Both ends included.
  int64_t between(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(bits() % static_cast<uint64_t>(high - low + 1));
  }

  /// Each draw is a function of a counter alone, so a loop of them can be vectorized.
  static constexpr uint64_t step = 0x9E3779B97F4A7C15U;
  static uint64_t bits_at(uint64_t mixed) {
    mixed = (mixed ^ (mixed >> 30U)) * 0xBF58476D1CE4E5B9U;
    mixed = (mixed ^ (mixed >> 27U)) * 0x94D049BB133111EBU;
    return mixed ^ (mixed >> 31U);
  }

 private:
  uint64_t state_;
};

}  // namespace opsmith
