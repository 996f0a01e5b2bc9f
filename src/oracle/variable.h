#pragma once

// op::real for a gradient: a number that records how it was computed. OPSMITH_SCALAR is double for the
// truth and float for the yardstick.

#include <cmath>
#include <compare>
#include <limits>
#include <type_traits>

#include "tape.h"

namespace opsmith::oracle {

using Scalar = OPSMITH_SCALAR;

inline Tape<Scalar> tape;

struct Variable {
  Scalar value = 0;
  Id id = 0;

  constexpr Variable() = default;
  constexpr Variable(Scalar value, Id id) : value(value), id(id) {}
  template <class Number, class = std::enable_if_t<std::is_arithmetic_v<Number>>>
  constexpr Variable(Number constant) : value(static_cast<Scalar>(constant)) {}
  /// Explicit, because it drops the derivative.
  template <class Number, class = std::enable_if_t<std::is_arithmetic_v<Number>>>
  explicit operator Number() const {
    return static_cast<Number>(value);
  }

  Variable through(Scalar result, Scalar slope) const { return {result, tape.record(id, slope, 0, 0)}; }

  friend bool operator==(Variable a, Variable b) { return a.value == b.value; }
  friend std::partial_ordering operator<=>(Variable a, Variable b) { return a.value <=> b.value; }

  friend Variable operator+(Variable a, Variable b) {
    return {a.value + b.value, a.id == 0 || b.id == 0 ? a.id | b.id : tape.record(a.id, 1, b.id, 1)};
  }
  friend Variable operator-(Variable a, Variable b) {
    return {a.value - b.value, b.id == 0 ? a.id : tape.record(a.id, 1, b.id, -1)};
  }
  friend Variable operator*(Variable a, Variable b) {
    return {a.value * b.value, tape.record(a.id, b.value, b.id, a.value)};
  }
  friend Variable operator/(Variable a, Variable b) {
    const Scalar quotient = a.value / b.value;
    return {quotient, tape.record(a.id, 1 / b.value, b.id, -quotient / b.value)};
  }
  Variable operator+() const { return *this; }
  Variable operator-() const { return {-value, tape.record(id, -1, 0, 0)}; }
  Variable& operator+=(Variable other) { return *this = *this + other; }
  Variable& operator-=(Variable other) { return *this = *this - other; }
  Variable& operator*=(Variable other) { return *this = *this * other; }
  Variable& operator/=(Variable other) { return *this = *this / other; }

  friend Variable sqrt(Variable x) {
    const Scalar root = std::sqrt(x.value);
    return x.through(root, 1 / (2 * root));
  }
  friend Variable exp(Variable x) {
    const Scalar power = std::exp(x.value);
    return x.through(power, power);
  }
  friend Variable tanh(Variable x) {
    const Scalar result = std::tanh(x.value);
    return x.through(result, 1 - result * result);
  }
  friend Variable pow(Variable base, Variable exponent) {
    const Scalar power = std::pow(base.value, exponent.value);
    const Scalar by_base = exponent.value == 0 ? 0 : exponent.value * std::pow(base.value, exponent.value - 1);
    return {power, tape.record(base.id, by_base, exponent.id,
                               exponent.id == 0 || power == 0 ? 0 : power * std::log(base.value))};
  }
  friend Variable erf(Variable x) {
    return x.through(std::erf(x.value), Scalar{M_2_SQRTPI} * std::exp(-x.value * x.value));
  }
  friend Variable erfc(Variable x) {
    return x.through(std::erfc(x.value), -Scalar{M_2_SQRTPI} * std::exp(-x.value * x.value));
  }
  friend Variable log(Variable x) { return x.through(std::log(x.value), 1 / x.value); }
  friend Variable log1p(Variable x) { return x.through(std::log1p(x.value), 1 / (1 + x.value)); }
  friend Variable expm1(Variable x) { return x.through(std::expm1(x.value), std::exp(x.value)); }
  friend Variable sin(Variable x) { return x.through(std::sin(x.value), std::cos(x.value)); }
  friend Variable cos(Variable x) { return x.through(std::cos(x.value), -std::sin(x.value)); }
  friend Variable fabs(Variable x) { return x.value == 0 ? Variable() : x.value < 0 ? -x : x; }
  friend Variable abs(Variable x) { return fabs(x); }
  friend Variable fmax(Variable a, Variable b) { return a.value < b.value ? b : a; }
  friend Variable fmin(Variable a, Variable b) { return b.value < a.value ? b : a; }
  friend Variable floor(Variable x) { return std::floor(x.value); }
  friend bool isnan(Variable x) { return std::isnan(x.value); }
  friend bool isinf(Variable x) { return std::isinf(x.value); }
};

}  // namespace opsmith::oracle

template <>
struct std::numeric_limits<opsmith::oracle::Variable> : std::numeric_limits<opsmith::oracle::Scalar> {};
