#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace opsmith {

using Strings = std::vector<std::string>;

std::string join(const Strings& parts, std::string_view separator);
Strings split(std::string_view text, char separator);
std::string_view trim(std::string_view text);

inline constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
inline std::string_view without_byte_order_mark(std::string_view text) {
  return text.substr(text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
}

/// A part of a URL. A '%' that two hexadecimal digits do not follow stays as it is.
std::string percent_decoded(std::string_view text);
std::string lowercase(std::string_view text);
std::string replace_all(std::string text, std::string_view from, std::string_view to);

/// At most about `limit` bytes from the start or the end, with a mark where text was cut.
std::string head(std::string_view text, size_t limit);
std::string tail(std::string_view text, size_t limit);

/// `text` without control characters, so that an agent's words cannot drive a terminal.
std::string printable(std::string text);

/// `text` as one word of a command that a person will paste into a shell.
std::string shell_word(const std::string& text);

/// The whole of `text` as a number, or nothing. NaN and infinities are not numbers here.
std::optional<int64_t> parse_integer(std::string_view text);
std::optional<double> parse_number(std::string_view text);

/// Whether `text` fits any of the shell patterns, which may use @(a|b) and ?(a).
bool matches_any(const Strings& patterns, const std::string& text);

/// "unknown <kind> 'name'; did you mean 'near'?", or the list of known names if none is near.
std::string unknown_name(std::string_view kind, std::string_view name, const Strings& known);

/// "1.50 ms", "32.0 MiB".
std::string format_microseconds(double us);
std::string format_bytes(double bytes);

/// Rows as aligned columns. The first row is the header.
std::string format_table(const std::vector<Strings>& rows);

/// The keys of a map.
template <class Map>
Strings keys_of(const Map& map) {
  Strings keys;
  keys.reserve(map.size());
  for (const auto& entry : map) keys.push_back(entry.first);
  return keys;
}

}  // namespace opsmith
