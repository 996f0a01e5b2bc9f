#pragma once

// Keeps the cache within its limit.

#include <cstdint>

#include "util/fs/files.h"

namespace opsmith {

/// OPSMITH_CACHE_MB (default 8192), in bytes. Anything but a whole number above zero is an InputError.
uint64_t cache_limit();

/// Call it before an entry of this size is written. If the cache would pass its limit, it first removes the entries
/// that were used longest ago, and the leavings of a power cut.
void make_room_in_cache(uint64_t bytes);

/// Where entries lie, by their kind, and where the folders of measurements under way do.
fs::path cache_entries_dir();
fs::path cache_scratch_root();

/// An entry's file, with the notes beside it.
void remove_cache_entry(const fs::path& file);

}  // namespace opsmith
