#pragma once

#include <string>
#include <vector>

#include "util/source/cpp_tokens.h"

namespace opsmith::review {

struct FunctionSpan {
  std::string name;  ///< as written, such as Lane::measure
  int first_line = 0;
  int last_line = 0;
};

/// Every function body that lies in no other function, with the lambdas at namespace and class scope.
std::vector<FunctionSpan> find_functions(const std::vector<CppToken>& tokens);

}  // namespace opsmith::review
