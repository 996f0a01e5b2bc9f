#pragma once

#include <string_view>
#include <vector>

namespace opsmith {

struct CppToken {
  enum class Kind {
    identifier,
    keyword,
    number,     ///< with its separators and suffix
    string,     ///< with its quotes, prefix and suffix; raw strings too
    character,  ///< likewise
    punctuation,
    directive,  ///< such as "#define" or "#  if"; the rest of its line follows as tokens
    include,    ///< the whole of #include "x.h" or #include <x>
    comment,
  };
  std::string_view text;  ///< a part of the source
  int line = 0;           ///< where it starts, from 1
  Kind kind = Kind::punctuation;
  bool in_directive = false;  ///< on a preprocessor line

  /// What lies between the quotes of a string, a character or an include, with escapes as written.
  std::string_view contents() const;
};

enum class CppComments { drop, keep };

/// The tokens of C, C++, CUDA, OpenCL or Ascend C source, from Boost.Wave's lexer. Nothing is preprocessed, so
/// every branch of an #if is there. Any bytes are accepted. `source` must outlive the result.
std::vector<CppToken> cpp_tokens(std::string_view source, CppComments comments = CppComments::drop);

}  // namespace opsmith
