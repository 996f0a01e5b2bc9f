#include "util/base/duration.h"

#include <fmt/core.h>

#include <cmath>

namespace opsmith {
namespace {

std::string in_two_units(double large, const char* large_unit, double small, const char* small_unit) {
  const std::string text = fmt::format("{:.0f} {}", large, large_unit);
  return small > 0 ? fmt::format("{} {:.0f} {}", text, small, small_unit) : text;
}

}  // namespace

std::string format_duration(double seconds) {
  if (seconds < 10) return fmt::format("{:g} s", std::round(10 * seconds) / 10);
  const double whole = std::round(seconds);
  if (whole < 60) return fmt::format("{:.0f} s", whole);
  const double minutes = std::floor(whole / 60);
  if (minutes < 60) return in_two_units(minutes, "min", std::fmod(whole, 60), "s");
  return in_two_units(std::floor(minutes / 60), "h", std::fmod(minutes, 60), "min");
}

}  // namespace opsmith
