#pragma once

#include <nlohmann/json_fwd.hpp>

namespace opsmith {

/// Keeps key order. Inserting a key is linear, so huge objects need another type.
using Json = nlohmann::ordered_json;

}  // namespace opsmith

/// Declares a type's JSON form. Define it in a source file with the macros of util/data/json.h.
#define OPSMITH_DECLARE_JSON(Type)                   \
  void to_json(::opsmith::Json&, const Type& value); \
  void from_json(const ::opsmith::Json&, Type& value)
