#pragma once

// Edits to the text of a JSON file that another program wrote, so that all the rest stays byte for byte.

#include <string>

#include "util/data/json_fwd.h"

namespace opsmith::mfu {

/// Parses an object, and reads the NaN and Infinity that Python writes as null.
Json parse_foreign_json(const std::string& text, const std::string& origin);

/// `text`, which parse_foreign_json accepts, with its member `key` replaced, or added at the end.
std::string with_member(const std::string& text, const std::string& key, const Json& value);

}  // namespace opsmith::mfu
