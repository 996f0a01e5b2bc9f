#pragma once

#include <chrono>
#include <string>

namespace opsmith {

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count(); }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// The time now, as 2027-01-31T23:59:59.123Z.
std::string utc_timestamp();

}  // namespace opsmith
