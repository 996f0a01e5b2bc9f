#pragma once

#include <map>
#include <string>
#include <vector>

#include "util/data/expression.h"

namespace opsmith {

/// What conditions read, by name. A fact that is left out has its default.
using Facts = std::map<std::string, Value>;

/// A fact that the engine supplies. A name that ends in a dot is a family, such as `gate.`.
struct FactKind {
  std::string name;
  Value fallback;  ///< its default, which also fixes its type
  Strings values;  ///< if not empty, the only texts that it takes
  std::string meaning;
};

inline constexpr std::string_view gate_facts = "gate.";
inline constexpr std::string_view visit_facts = "visits.";
inline constexpr std::string_view result_fact = "action.result";
inline constexpr std::string_view choice_fact = "decision.choice";

const std::vector<FactKind>& fact_kinds();

/// An unknown name is an InputError that suggests the near one.
const FactKind& fact_kind(const std::string& name);

Value fact_value(const Facts& facts, const std::string& name);

}  // namespace opsmith
