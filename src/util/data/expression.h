#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <variant>

#include "util/base/error.h"
#include "util/base/text.h"
#include "util/data/json_fwd.h"

namespace opsmith {

/// A bool, an integer, a real number or a string.
class Value {
 public:
  /// In the order of the variant's alternatives.
  enum class Type { boolean, integer, real, text };

  Value() = default;
  Value(bool value) : value_(value) {}
  Value(int value) : value_(int64_t{value}) {}
  Value(int64_t value) : value_(value) {}
  Value(double value) : value_(value) {}
  Value(std::string value) : value_(std::move(value)) {}
  Value(const char* value) : value_(std::string(value)) {}

  Type type() const { return static_cast<Type>(value_.index()); }
  /// Bools count as 0 and 1. Text, or a fraction taken as an integer, is an InputError.
  double real() const;
  int64_t integer() const;
  bool truth() const { return real() != 0; }
  std::string text() const;
  bool operator==(const Value&) const = default;

 private:
  std::variant<bool, int64_t, double, std::string> value_;
};
OPSMITH_DECLARE_JSON(Value);

/// Sizes in op.yaml and conditions in workflows. It has numbers, 'strings', true, false, dotted names,
/// `+ - * / // %`, comparisons, `and or not` (also `&& || !`), `?:`, `min` and `max`. `/` is real
/// division, and `//` and `%` round down. Errors name the place where the expression was written.
class Expression {
 public:
  using Lookup = std::function<Value(const std::string& name)>;
  static constexpr size_t max_length = 1000;
  static constexpr int max_depth = 64;  ///< of brackets

  Expression() : Expression("0", {}) {}
  Expression(std::string text, Location where);

  const std::string& text() const { return text_; }
  const Location& where() const { return where_; }
  /// The names that it reads, each once.
  Strings names() const;
  Value evaluate(const Lookup& lookup) const;
  int64_t evaluate_integer(const Lookup& lookup) const;

  /// The type of the result, given a sample value for each name. Proves, in every branch, that text is
  /// only compared with text.
  /// `on_compare` sees each `name == 'literal'` and `name != 'literal'`.
  Value::Type check_types(
      const Lookup& sample,
      const std::function<void(const std::string& name, const std::string& literal)>& on_compare) const;

  struct Node;

 private:
  std::string text_;
  Location where_;
  std::shared_ptr<const Node> root_;
};

}  // namespace opsmith
