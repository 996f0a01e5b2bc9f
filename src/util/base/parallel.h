#pragma once

#include <cstddef>
#include <functional>
#include <vector>

namespace opsmith {

/// The cores that this process may really use: its affinity, cut down to its cgroup's quota.
std::vector<int> usable_cores();

/// Calls `work(0)` to `work(count - 1)` on up to `threads` threads, the caller's among them. After a
/// failure no more work starts, and the first exception is rethrown once the rest has ended.
void parallel_for(size_t count, size_t threads, const std::function<void(size_t)>& work);

}  // namespace opsmith
