#include <fmt/core.h>

#include <cmath>

#include "util/data/expression.h"
#include "util/data/json.h"

namespace opsmith {

double Value::real() const {
  if (const auto* number = std::get_if<double>(&value_)) return *number;
  return static_cast<double>(integer());
}

int64_t Value::integer() const {
  if (const auto* flag = std::get_if<bool>(&value_)) return *flag ? 1 : 0;
  if (const auto* number = std::get_if<int64_t>(&value_)) return *number;
  const auto* number = std::get_if<double>(&value_);
  if (number == nullptr) throw InputError(fmt::format("'{}' is not a number", text()));
  if (std::floor(*number) != *number || std::abs(*number) > 9e18) throw InputError(text() + " is not a 64-bit integer");
  return static_cast<int64_t>(*number);
}

std::string Value::text() const {
  return std::visit([](const auto& value) { return fmt::format("{}", value); }, value_);
}

void to_json(Json& json, const Value& value) {
  switch (value.type()) {
    case Value::Type::boolean: json = value.truth(); break;
    case Value::Type::integer: json = value.integer(); break;
    case Value::Type::real: json = value.real(); break;
    case Value::Type::text: json = value.text(); break;
  }
}

void from_json(const Json& json, Value& value) {
  if (json.is_boolean()) {
    value = json.get<bool>();
  } else if (json.is_number_integer()) {
    value = json.get<int64_t>();
  } else if (json.is_number()) {
    value = json.get<double>();
  } else {
    value = json.get<std::string>();
  }
}

}  // namespace opsmith
