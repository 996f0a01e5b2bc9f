#include "measure/cache/digest.h"

#include <xxhash.h>
#ifdef __x86_64__
#include <xxh_x86dispatch.h>  // chooses the widest vectors at run time
#endif

namespace opsmith {

uint64_t fast_digest(const std::byte* bytes, size_t size, uint64_t seed) {
  return XXH3_64bits_withSeed(bytes, size, seed);
}

}  // namespace opsmith
