#pragma once

#include <string>
#include <string_view>

#include "util/base/text.h"

namespace opsmith {

/// In lowercase hexadecimal.
std::string sha256(std::string_view bytes);

/// Hashes each part with its length, so that moving a boundary changes the result.
std::string sha256_of_parts(const Strings& parts);

/// 128 bits from the system's generator, in hexadecimal.
std::string random_token();

}  // namespace opsmith
