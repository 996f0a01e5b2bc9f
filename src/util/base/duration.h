#pragma once

#include <string>

namespace opsmith {

/// A span of work or waiting, for people: "1.5 s", "42 s", "3 min 5 s", "2 h 10 min", "2 h". For a kernel's time
/// there is format_microseconds.
std::string format_duration(double seconds);

}  // namespace opsmith
