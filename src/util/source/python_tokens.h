#pragma once

#include "util/source/cpp_tokens.h"

namespace opsmith {

/// The tokens of Python source. Keywords count as identifiers, and each sign of an operator is a token of its own.
/// Any bytes are accepted. `source` must outlive the result.
std::vector<CppToken> python_tokens(std::string_view source, CppComments comments = CppComments::drop);

}  // namespace opsmith
