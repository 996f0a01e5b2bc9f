#pragma once

#include <map>
#include <optional>
#include <string>

#include "util/data/json_fwd.h"

namespace opsmith {

struct SchemaFault {
  std::string pointer;
  std::string cause;
};

/// How numbers and bools were written, by JSON pointer, where JSON would write them otherwise: 3.10 may be a name.
using Spellings = std::map<std::string, std::string>;

/// Checks `value` against schemas/<name>.schema.json (draft 7, with local references only) and returns
/// the first fault. A `format` that is newer than the schema's comes before any other. It converts scalars that are
/// spelled as another type than the schema wants, such as "8" for 8, and drops keys that were left without a value
/// where the schema wants one.
std::optional<SchemaFault> conform_to_schema(Json& value, const std::string& name, const Spellings& spellings = {});

}  // namespace opsmith
