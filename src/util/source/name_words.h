#pragma once

#include <string_view>

#include "util/base/text.h"

namespace opsmith {

/// The words of an identifier, in lowercase: "usedCoreNum" and "USED_CORE_NUM" both give used, core, num.
Strings words_of_name(std::string_view name);

}  // namespace opsmith
