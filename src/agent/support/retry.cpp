#include "agent/support/retry.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <cstdlib>
#include <random>

#include "agent/support/options.h"

namespace opsmith {
namespace {

constexpr double seconds_a_day = 86400;
constexpr double longest_backoff = 120;
constexpr int most_doublings = 30;
/// Each wait is stretched by a random factor up to this, so that parallel jobs do not all return at once.
constexpr double widest_spread = 1.25;

/// Sums "2 days 17 hours", "1m30s" or "250ms".
std::optional<double> parse_duration(const char* text) {
  constexpr std::array<std::pair<std::string_view, double>, 6> units{
      {{"ms", 1e-3}, {"milli", 1e-3}, {"d", seconds_a_day}, {"h", 3600}, {"m", 60}, {"s", 1}}};
  std::optional<double> total;
  while (std::isdigit(static_cast<unsigned char>(*text)) != 0) {
    char* end = nullptr;
    const double amount = std::strtod(text, &end);
    const std::string_view rest = trim(end);
    const auto* unit = std::ranges::find_if(units, [&](const auto& known) { return rest.starts_with(known.first); });
    if (unit == units.end()) break;
    total = total.value_or(0) + amount * unit->second;
    text = rest.data() + std::min(rest.find_first_not_of("abcdefghijklmnopqrstuvwxyz, "), rest.size());
  }
  return total;
}

/// The seconds until a time such as "3:45 pm". That stands for a whole minute, so the wait runs to the minute's end.
std::optional<double> parse_clock_time(std::string text, std::time_t now) {
  for (const char* ordinal : {"st,", "nd,", "rd,", "th,"}) text = replace_all(text, ordinal, ",");
  for (const char* format : {"%b %d, %Y %I:%M %p", "%b %d, %I:%M %p", "%b %d, %I %p", "%I:%M %p", "%I %p"}) {
    std::tm when{};
    gmtime_r(&now, &when);
    when.tm_min = when.tm_sec = 0;
    if (strptime(text.c_str(), format, &when) == nullptr) continue;
    const double wait = std::difftime(timegm(&when), now) + 60;
    const bool has_date = format[1] == 'b';
    return wait > 0 || has_date ? std::max(wait, 0.0) : wait + seconds_a_day;
  }
  return std::nullopt;
}

}  // namespace

std::optional<double> parse_retry_after(const std::string& value, std::time_t now) {
  if (const auto seconds = parse_number(trim(value))) return std::max(*seconds, 0.0);
  std::tm when{};
  if (strptime(value.c_str(), "%a, %d %b %Y %H:%M:%S", &when) == nullptr) return std::nullopt;
  return std::max(std::difftime(timegm(&when), now), 0.0);
}

std::optional<double> parse_reset_time(const std::string& message, std::time_t now) {
  const std::string text = lowercase(message);
  for (const std::string_view lead : {"again in ", "retry in ", "retry after ", "resets in "}) {
    const size_t at = text.find(lead);
    if (at == std::string::npos) continue;
    if (const auto wait = parse_duration(text.c_str() + at + lead.size())) return wait;
  }
  for (const std::string_view lead : {"again at ", "reset at ", "resets at ", "resets "}) {
    const size_t at = text.find(lead);
    if (at != std::string::npos) return parse_clock_time(text.substr(at + lead.size()), now);
  }
  return std::nullopt;
}

double retry_wait(const Envelope& failed, int failures, const BackendOptions& options) {
  const double first = number_option(options, "retry_delay").value_or(0);
  const auto named = failed.retry_after ? failed.retry_after : parse_reset_time(failed.text, std::time(nullptr));
  if (named) return std::max(*named, first);
  const int doublings = std::min(failures - 1, most_doublings);
  const double backoff = std::min(std::ldexp(first, doublings), std::max(first, longest_backoff));
  std::random_device seed;
  return backoff * std::uniform_real_distribution<double>(1, widest_spread)(seed);
}

}  // namespace opsmith
