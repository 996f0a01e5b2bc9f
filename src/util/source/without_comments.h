#pragma once

// Source as its compiler sees it, to key a cache by. Two texts that give the same result mean the same.

#include <string>
#include <string_view>

namespace opsmith {

/// The tokens, one a line, with the ends of directives marked.
std::string cpp_without_comments(std::string_view source);

/// Without blank lines, and without those comments that are certain to be comments: not one on a line with a quote, or
/// in a string of several lines.
std::string python_without_comments(std::string_view source);

}  // namespace opsmith
