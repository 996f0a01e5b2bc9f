#pragma once

#include <string>
#include <string_view>

namespace opsmith {

/// `text` as the content of an HTML or XML element, or of an attribute in double quotes. Control characters are
/// the caller's to remove.
std::string escape_markup(std::string_view text);

}  // namespace opsmith
