#include "measure/session/core_waits.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>

namespace opsmith {

double CoreWaits::longest_since_last(const std::vector<pid_t>& threads) {
  std::erase_if(counters_, [&](const auto& counter) { return !std::ranges::contains(threads, counter.first); });
  double longest = 0;
  for (const pid_t thread : threads) {
    Counter& counter = counters_[thread];
    if (!counter.file)
      counter.file =
          Fd(open(fmt::format("/proc/{}/task/{}/schedstat", process_, thread).c_str(), O_RDONLY | O_CLOEXEC));
    // The nanoseconds that it has run, then those that it has waited.
    std::array<char, 96> line{};
    const char* waited =
        pread(counter.file.get(), line.data(), line.size() - 1, 0) > 0 ? std::strchr(line.data(), ' ') : nullptr;
    if (waited == nullptr) continue;
    const double seconds = static_cast<double>(std::strtoull(waited, nullptr, 10)) / 1e9;
    longest = std::max(longest, seconds - std::exchange(counter.seconds, seconds));
  }
  return longest;
}

}  // namespace opsmith
