#pragma once

#include "plugin/target.h"

namespace opsmith::triton {

/// The text of order.json, which support/opsmith_triton/order.py reads.
std::string describe_order(const FileTree& kernel, const Target& target, const BuildPurpose& purpose);

}  // namespace opsmith::triton
