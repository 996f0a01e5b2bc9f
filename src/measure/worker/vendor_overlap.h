#pragma once

#include "measure/toolchain/builder.h"

namespace opsmith {

/// Compares the kernel with those of the vendor's sources on this machine whose path names the operator or its
/// class. Comments, layout and the choice of names do not count, and neither does what the operator's own source
/// has too. Nothing if the target names no such sources.
std::optional<VendorOverlap> measure_vendor_overlap(const Builder& builder, const Operator& op, const FileTree& kernel);

}  // namespace opsmith
