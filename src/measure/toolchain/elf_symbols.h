#pragma once

#include <string>

#include "util/base/text.h"

namespace opsmith {

struct DynamicSymbols {
  Strings imported;
  Strings exported;
};

/// What the dynamic loader will see of a shared library.
DynamicSymbols dynamic_symbols(std::string library);

}  // namespace opsmith
