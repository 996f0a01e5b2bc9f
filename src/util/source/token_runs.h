#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "util/source/cpp_tokens.h"

namespace opsmith {

/// A hash of the `length` tokens that start at each token. A name counts as the distance to its last use in the
/// run, so neither renaming nor layout changes a hash.
std::vector<uint64_t> token_runs(std::span<const CppToken> tokens, size_t length);

/// How many tokens lie in the runs that begin at `starts`, which ascend.
size_t covered_tokens(std::span<const size_t> starts, size_t length);

}  // namespace opsmith
