#pragma once

#include "mfu/profile.h"
#include "util/data/document.h"

namespace opsmith::mfu {

/// A profile's figures, over those of the profile that it extends.
Profile read_profile(const Document& file);

}  // namespace opsmith::mfu
