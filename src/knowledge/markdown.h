#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace opsmith::kb {

/// A fenced block of code.
struct Snippet {
  std::string language;  ///< in lowercase; may be empty
  std::string code;
  int line = 0;  ///< of its first line of code

  /// ".cpp", ".cl", ".cu" or ".asc". A block without a language is C++. Empty for another language.
  std::string extension() const;
};

/// Also those inside lists and quotations. A fence that is never closed runs to the end, as in CommonMark.
std::vector<Snippet> snippets_in(std::string_view markdown);

/// Why this text is more than a lesson may hold: a kernel's entry point, or too much code. Empty if it is not.
std::string excess_code(std::string_view markdown);

}  // namespace opsmith::kb
