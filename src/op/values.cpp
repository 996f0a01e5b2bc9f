#include "op/values.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <unordered_map>
#include <unordered_set>

#include "op/elements.h"

namespace opsmith {
namespace {

constexpr std::array<InputProfile, 6> hostile_table{{
    {.name = "large", .scale = 100},
    {.name = "offset_up", .offset = 1000},
    {.name = "small", .scale = 0.001},
    {.name = "offset_down", .offset = -1000},
    {.name = "mixed_rows", .mixed_rows = true},
    {.name = "ties", .ties = true},
}};

class RealSource {
 public:
  RealSource(const TensorLayout& layout, const InputProfile& profile, Random& random)
      : layout_(layout), profile_(profile), random_(random) {}

  void fill_row(std::span<double> row) {
    scale_ = profile_.scale * (profile_.mixed_rows ? std::pow(100, 2 * random_.uniform() - 1) : 1);
    if (layout_.range || profile_.ties) {
      for (double& value : row) value = draw();
    } else {
      fill_plainly(row);
    }
    if (!layout_.tensor->unique) return;
    std::unordered_set<float> seen;
    for (double& value : row) {
      // Bounded: a half-precision range may simply lack enough values.
      for (int retry = 0; retry < 200 && !seen.insert(rounded_to(layout_.dtype, value)).second; ++retry) {
        value = into_range(normal() * std::pow(1.05, retry) * std::max(scale_, std::abs(profile_.offset)));
      }
    }
  }

 private:
  /// At least one, and at most `wanted`.
  std::span<const float> take_normals(size_t wanted) {
    if (unused_.empty()) {
      // A small tensor does not pay for a whole batch.
      const std::span fresh(batch_.data(), std::min(batch_.size(), 2 * layout_.count));
      random_.normals(fresh);
      unused_ = fresh;
    }
    const std::span<const float> taken = unused_.first(std::min(wanted, unused_.size()));
    unused_ = unused_.subspan(taken.size());
    return taken;
  }

  float normal() { return take_normals(1).front(); }

  /// For a tensor with no range under a profile with no ties, which is nearly every large one.
  void fill_plainly(std::span<double> row) {
    for (size_t done = 0; done < row.size();) {
      const std::span<const float> normals = take_normals(row.size() - done);
      std::ranges::transform(normals, &row[done], [scale = scale_, offset = profile_.offset](float value) {
        return value * scale + offset;
      });
      done += normals.size();
    }
  }

  double draw() {
    const double value = profile_.ties ? std::round(2 * normal()) / 2 + 0.0 : normal();
    return into_range(value * scale_ + profile_.offset);
  }

  double into_range(double value) {
    if (!layout_.range) return value;
    const auto [low, high] = *layout_.range;
    for (const double candidate :
         {value, low + std::abs(value), high - std::abs(value), low + (high - low) * random_.uniform()}) {
      const double stored = rounded_to(layout_.dtype, candidate);
      if (stored >= low && stored <= high) return stored;
    }
    return (low + high) / 2;
  }

  const TensorLayout& layout_;
  const InputProfile& profile_;
  Random& random_;
  double scale_ = 1;
  std::array<float, 1024> batch_;
  std::span<const float> unused_;  ///< the rest of the batch
};

class IntegerSource {
 public:
  IntegerSource(const TensorLayout& layout, Random& random) : layout_(layout), random_(random) {
    const double reach = std::max(127.0, layout.tensor->unique ? static_cast<double>(layout.row_length()) : 0);
    const DtypeTraits& type = traits(layout.dtype);
    const auto [low, high] = layout.range.value_or(
        std::pair{std::max(type.lowest, -reach - 1), std::min(type.highest, type.lowest < 0 ? reach : 255)});
    low_ = static_cast<int64_t>(low);
    high_ = static_cast<int64_t>(high);
  }

  void fill_row(std::span<double> row) {
    // Unique across rows too while the range has room: valid whichever way the author meant it.
    if (taken_ + static_cast<int64_t>(row.size()) > high_ - low_ + 1) restart();
    for (double& value : row) value = static_cast<double>(layout_.tensor->unique ? draw_unused() : draw(low_));
  }

 private:
  /// The ends of a range are where indexing goes wrong, so they come up more often.
  int64_t draw(int64_t low) {
    const uint64_t way = random_.bits() % 16;
    return way == 0 ? low : way == 1 ? high_ : random_.between(low, high_);
  }

  /// One step of a Fisher-Yates shuffle that stores only the entries that moved.
  int64_t draw_unused() {
    if (low_ + taken_ > high_) restart();
    const int64_t front = low_ + taken_++;
    const int64_t picked = draw(front);
    const auto at = [&](int64_t place) { return moved_.contains(place) ? moved_[place] : place; };
    const int64_t value = at(picked);
    moved_[picked] = at(front);
    return value;
  }

  void restart() {
    moved_.clear();
    taken_ = 0;
  }

  const TensorLayout& layout_;
  Random& random_;
  int64_t low_ = 0;
  int64_t high_ = 0;
  int64_t taken_ = 0;
  std::unordered_map<int64_t, int64_t> moved_;
};

template <class Source, class Store>
void fill_rows(const TensorLayout& layout, Source&& source, const Store& store) {
  std::vector<double> row(layout.row_length());
  for (size_t start = 0; start < layout.count; start += row.size()) {
    source.fill_row(row);
    if (layout.tensor->sorted) std::ranges::sort(row);
    store(start, row);
  }
}

}  // namespace

double InputProfile::amplitude() const { return std::max(scale * (mixed_rows ? 100 : 1), std::abs(offset)); }

InputProfile InputProfile::weakened() const {
  InputProfile weaker = *this;
  (std::abs(offset) > scale ? weaker.offset : weaker.scale) /= 4;
  return weaker;
}

std::span<const InputProfile> hostile_profiles() { return hostile_table; }

void fill_input(const TensorLayout& layout, const InputProfile& profile, Random& random, std::byte* elements) {
  if (layout.count == 0) return;
  if (is_floating(layout.dtype)) {
    fill_rows(layout, RealSource(layout, profile, random), [&](size_t start, std::span<const double> row) {
      narrow(layout.dtype, row, elements + start * traits(layout.dtype).bytes);
    });
  } else {
    fill_rows(layout, IntegerSource(layout, random), [&](size_t start, std::span<const double> row) {
      for (size_t i = 0; i < row.size(); ++i)
        store_integer(layout.dtype, elements, start + i, static_cast<int64_t>(row[i]));
    });
  }
}

}  // namespace opsmith
