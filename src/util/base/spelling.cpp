#include "util/base/spelling.h"

#include <algorithm>
#include <numeric>

#include "util/base/text.h"

namespace opsmith {
namespace {

/// Comparing takes quadratic time, and a name may come from anybody's file.
constexpr size_t compared_bytes = 80;

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), size_t{0});
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j < row.size(); ++j) {
      const size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::optional<std::string> nearest_name(std::string_view name, const Strings& known) {
  if (known.empty()) return std::nullopt;
  const std::string typed = lowercase(head(name, compared_bytes));
  const auto distance = [&](const std::string& other) {
    return edit_distance(typed, lowercase(head(other, 2 * compared_bytes)));
  };
  const std::string& nearest = *std::ranges::min_element(known, {}, distance);
  // Two slips and one more for every eight letters, but never more than half of the name.
  const size_t most_slips = std::min(2 + typed.size() / 8, typed.size() / 2);
  if (distance(nearest) > most_slips) return std::nullopt;
  return nearest;
}

}  // namespace opsmith
