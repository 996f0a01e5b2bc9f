#pragma once

#include <cstddef>
#include <cstdint>

namespace opsmith {

/// XXH3, which runs at the speed of memory. It finds damage and differences; it is not a signature.
uint64_t fast_digest(const std::byte* bytes, size_t size, uint64_t seed);

}  // namespace opsmith
