#pragma once

#include <string>
#include <type_traits>

#include "util/data/json.h"

namespace opsmith {

/// The name that OPSMITH_DEFINE_JSON_ENUM gave to `value`, which is also its name in files.
template <class Enum>
std::string enum_name(Enum value) {
  static_assert(std::is_enum_v<Enum>);
  return Json(value).get<std::string>();
}

}  // namespace opsmith
