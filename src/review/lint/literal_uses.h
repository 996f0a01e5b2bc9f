#pragma once

#include <string>
#include <vector>

#include "util/base/text.h"
#include "util/source/cpp_tokens.h"

namespace opsmith::review {

/// A string literal that is compared with something, or assigned to it.
struct LiteralUse {
  enum class Kind { comparison, assignment };
  Kind kind;
  std::string literal;
  /// The other side's names in lowercase words: run.targetPlugin().name gives run, target, plugin, name.
  Strings words;
  int line = 0;
};

/// Sees ==, !=, strcmp and its kin, compare, starts_with and ends_with, through parentheses, string types
/// and the file's own named constants. A literal that is only a key or an argument is no use.
std::vector<LiteralUse> find_literal_uses(const std::vector<CppToken>& tokens);

}  // namespace opsmith::review
