#include "measure/truth/compare.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <tuple>

#include "measure/truth/error_sums.h"
#include "op/elements.h"

namespace opsmith {
namespace {

constexpr size_t shown_values = 4;
/// Floating values are compared this many at a time, so that they stay in the nearest cache once they are widened.
constexpr size_t stretch_values = 2048;
/// Poison is NaN or huge. A nearer value with the same bits was computed.
constexpr double least_error_of_poison = 0.5;

/// Keeps the few wrong values that are most worth showing. They are all from one call, as an index does not name it.
class WorstValues {
 public:
  explicit WorstValues(const TensorLayout& layout) : layout_(layout) {}

  void offer(double badness, size_t call, size_t index, double got, double expected) {
    if (!kept_.empty() && call != call_) {
      if (badness <= worse_enough_to_change_call * kept_.front().badness) return;
      kept_.clear();
    }
    if (kept_.size() == shown_values && badness <= kept_.back().badness) return;
    call_ = call;
    kept_.insert(std::ranges::upper_bound(kept_, badness, std::greater{}, &Candidate::badness),
                 {badness, index, got, expected});
    kept_.resize(std::min(kept_.size(), shown_values));
  }

  std::vector<WrongValue> values() const {
    std::vector<WrongValue> wrong;
    for (const Candidate& candidate : kept_) {
      std::vector<int64_t> index(layout_.shape.size());
      auto rest = static_cast<int64_t>(candidate.index);
      for (size_t axis = index.size(); axis-- > 0; rest /= layout_.shape[axis])
        index[axis] = rest % layout_.shape[axis];
      wrong.push_back({index, fmt::format("{:.8g}", candidate.got), fmt::format("{:.8g}", candidate.expected)});
    }
    return wrong;
  }

 private:
  struct Candidate {
    double badness = 0;
    size_t index = 0;
    double got = 0;
    double expected = 0;
  };
  static constexpr double worse_enough_to_change_call = 4;
  const TensorLayout& layout_;
  std::vector<Candidate> kept_;
  size_t call_ = 0;
};

bool is_still_poison(const Slices& got, const TensorLayout& layout, size_t call, size_t index) {
  const std::span element(got.of_call(call) + index * traits(layout.dtype).bytes, traits(layout.dtype).bytes);
  return got.poison && std::ranges::all_of(element, [&](std::byte part) { return part == std::byte{*got.poison}; });
}

/// Some consecutive values of one row.
struct Stretch {
  size_t call = 0;
  size_t first = 0;  ///< its place in that call's output
  size_t length = 0;
  float row_unit = 0;
  double badness = 0;  ///< of its worst value
};

/// The stretches whose worst values are the worst. The worst few values of all must lie in them.
class WorstStretches {
 public:
  /// A badness up to `harmless` is not worth showing.
  explicit WorstStretches(double harmless) : harmless_(harmless) {}

  bool is_worth_showing(double badness) const { return badness > harmless_; }

  void offer(Stretch stretch, double badness) {
    if (!is_worth_showing(badness) || (kept_.size() == shown_values && badness <= kept_.back().badness)) return;
    stretch.badness = badness;
    kept_.insert(std::ranges::upper_bound(kept_, badness, std::greater{}, &Stretch::badness), stretch);
    kept_.resize(std::min(kept_.size(), shown_values));
  }

  std::vector<Stretch> in_order() const {
    std::vector<Stretch> sorted = kept_;
    std::ranges::sort(sorted, {}, [](const Stretch& stretch) { return std::pair(stretch.call, stretch.first); });
    return sorted;
  }

 private:
  double harmless_;
  std::vector<Stretch> kept_;
};

/// One floating output against its truth. A vectorized pass adds up the errors, and only the few stretches that it
/// finds worst are then searched value by value.
class RealComparison {
 public:
  RealComparison(const Truth& truth, size_t tensor, const Slices& got)
      : truth_(truth),
        tensor_(tensor),
        layout_(truth.trial().tensors.tensors[tensor]),
        got_(got),
        sums_{.scale = static_cast<float>(truth.yardstick(tensor).scale)} {}

  void record(OutputEvidence& evidence) {
    evidence.yardstick = truth_.yardstick(tensor_).errors;
    WorstStretches by_error(evidence.yardstick.max);
    WorstStretches by_row(1);
    each_stretch([&](const Stretch& stretch) {
      const ErrorSums::Largest largest = sums_.add(values_in(stretch), expected_in(stretch));
      const double row_error = double{largest.absolute} / stretch.row_unit;
      evidence.row_error = std::max(evidence.row_error, row_error);
      by_error.offer(stretch, largest.relative);
      by_row.offer(stretch, row_error);
      if (largest.relative > least_error_of_poison) evidence.unwritten += count_poison(stretch);
    });
    evidence.kernel = sums_.stats();
    evidence.mere = sums_.count > 0 ? sums_.customary_sum / static_cast<double>(sums_.count) : 0;
    evidence.mare = sums_.customary_max;
    evidence.nonfinite_mismatches = sums_.nonfinite_mismatches;
    evidence.worst = worst_in(
        by_error, [&](float value, float expected, float /*unit*/) { return sums_.error_of(value, expected); });
    if (!by_row.is_worth_showing(evidence.row_error)) return;
    evidence.worst_in_rows =
        worst_in(by_row, [](float value, float expected, float unit) { return std::abs(value - expected) / unit; });
  }

 private:
  template <class Visit>
  void each_stretch(const Visit& visit) const {
    const size_t row_length = Truth::judged_row_length(layout_);
    const float* unit = truth_.row_units(tensor_).data();
    for (size_t call = 0; call < truth_.trial().calls; ++call) {
      for (size_t row = 0; row < layout_.count; row += row_length, ++unit) {
        for (size_t done = 0; done < row_length; done += stretch_values)
          visit(Stretch{call, row + done, std::min(stretch_values, row_length - done), *unit});
      }
    }
  }

  /// Valid until the next call.
  std::span<const float> values_in(const Stretch& stretch) {
    const std::byte* elements = got_.of_call(stretch.call) + stretch.first * traits(layout_.dtype).bytes;
    if (layout_.dtype == Dtype::fp32) return {reinterpret_cast<const float*>(elements), stretch.length};
    widen(layout_.dtype, elements, {widened_.data(), stretch.length});
    return {widened_.data(), stretch.length};
  }

  const float* expected_in(const Stretch& stretch) const {
    return &truth_.expected_reals(tensor_)[stretch.call * layout_.count + stretch.first];
  }

  int64_t count_poison(const Stretch& stretch) {
    if (!got_.poison) return 0;
    const std::span<const float> values = values_in(stretch);
    const float* expected = expected_in(stretch);
    const double least_error = std::max(least_error_of_poison, truth_.yardstick(tensor_).errors.max);
    int64_t count = 0;
    for (size_t i = 0; i < stretch.length; ++i) {
      if (is_still_poison(got_, layout_, stretch.call, stretch.first + i) &&
          sums_.error_of(values[i], expected[i]) > least_error)
        ++count;
    }
    return count;
  }

  template <class Badness>
  std::vector<WrongValue> worst_in(const WorstStretches& stretches, const Badness& badness_of) {
    WorstValues worst(layout_);
    for (const Stretch& stretch : stretches.in_order()) {
      const std::span<const float> values = values_in(stretch);
      const float* expected = expected_in(stretch);
      for (size_t i = 0; i < stretch.length; ++i) {
        const double badness = badness_of(values[i], expected[i], stretch.row_unit);
        if (stretches.is_worth_showing(badness))
          worst.offer(badness, stretch.call, stretch.first + i, values[i], expected[i]);
      }
    }
    return worst.values();
  }

  const Truth& truth_;
  size_t tensor_;
  const TensorLayout& layout_;
  const Slices& got_;
  ErrorSums sums_;
  std::array<float, stretch_values> widened_;
};

/// Judges an index by the value that it selects, so that ties may be broken either way.
class IndexJudge {
 public:
  IndexJudge(const Truth& truth, const TensorLayout& indices)
      : input_(truth.trial().tensors.named(indices.tensor->index_of->input)) {
    const auto axis = static_cast<size_t>(indices.tensor->index_of->axis);
    values_ = truth.input(input_.tensor->forward_index);
    extent_ = static_cast<size_t>(input_.shape[axis]);
    picks_ = indices.shape.size() == input_.shape.size() ? static_cast<size_t>(indices.shape[axis]) : 1;
    for (size_t later = axis + 1; later < input_.shape.size(); ++later)
      inner_ *= static_cast<size_t>(input_.shape[later]);
    taken_.resize(input_.count * truth.trial().calls);
  }

  /// False for an index that is out of range, or already taken in its line.
  bool claim(size_t position, int64_t index) {
    if (!is_in_range(index) || taken_[place(position, index)]) return false;
    return taken_[place(position, index)] = true;
  }
  bool is_in_range(int64_t index) const { return index >= 0 && std::cmp_less(index, extent_); }
  double selected(size_t position, int64_t index) const {
    return load_element(input_.dtype, values_, place(position, index));
  }

 private:
  size_t place(size_t position, int64_t index) const {
    return (position / (picks_ * inner_) * extent_ + static_cast<size_t>(index)) * inner_ + position % inner_;
  }

  const TensorLayout& input_;
  const std::byte* values_ = nullptr;
  size_t extent_ = 0;
  size_t picks_ = 1;
  size_t inner_ = 1;
  std::vector<bool> taken_;
};

void compare_integers(const Truth& truth, size_t tensor, const Slices& got, OutputEvidence& evidence) {
  const TensorLayout& layout = truth.trial().tensors.tensors[tensor];
  std::optional<IndexJudge> judge;
  if (layout.tensor->index_of) judge.emplace(truth, layout);
  WorstValues worst(layout);
  for (size_t call = 0; call < truth.trial().calls; ++call) {
    if (!judge && std::memcmp(got.of_call(call), truth.expected(tensor) + call * layout.bytes(), layout.bytes()) == 0)
      continue;
    for (size_t i = 0; i < layout.count; ++i) {
      const size_t position = call * layout.count + i;
      const int64_t value = load_integer(layout.dtype, got.of_call(call), i);
      const int64_t expected = load_integer(layout.dtype, truth.expected(tensor), position);
      // Where the reference itself gives no index, as -1 for padding, the kernel must give the same.
      const bool selects = judge && judge->is_in_range(expected);
      const bool is_valid = !selects || judge->claim(position, value);
      const bool selects_the_same =
          selects && is_valid && judge->selected(position, value) == judge->selected(position, expected);
      if (selects ? selects_the_same : value == expected) continue;
      if (is_still_poison(got, layout, call, i)) {
        ++evidence.unwritten;
      } else if (is_valid) {
        ++evidence.integer_mismatches;
      } else {
        ++evidence.invalid_indices;
      }
      worst.offer(1, call, i, static_cast<double>(value), static_cast<double>(expected));
    }
  }
  evidence.worst = worst.values();
}

}  // namespace

OutputEvidence compare_output(const Truth& truth, size_t tensor, const Slices& got) {
  const TensorLayout& layout = truth.trial().tensors.tensors[tensor];
  OutputEvidence evidence{.tensor = layout.tensor->name,
                          .dtype = layout.dtype,
                          .values = static_cast<int64_t>(layout.count * truth.trial().calls)};
  if (layout.count == 0) return evidence;
  if (is_floating(layout.dtype)) {
    RealComparison(truth, tensor, got).record(evidence);
  } else {
    compare_integers(truth, tensor, got, evidence);
  }
  return evidence;
}

OutputEvidence worst_of(const OutputEvidence& one, const OutputEvidence& other) {
  const auto badness = [](const OutputEvidence& output) { return std::pair(output.mismatches(), output.kernel.max); };
  OutputEvidence worst = badness(other) > badness(one) ? other : one;
  worst.worst_in_rows = (other.row_error > one.row_error ? other : one).worst_in_rows;
  worst.kernel = {std::max(one.kernel.mean, other.kernel.mean), std::max(one.kernel.max, other.kernel.max)};
  for (const auto figure : {&OutputEvidence::row_error, &OutputEvidence::mere, &OutputEvidence::mare})
    worst.*figure = std::max(one.*figure, other.*figure);
  for (const auto count : {&OutputEvidence::unwritten, &OutputEvidence::nonfinite_mismatches,
                           &OutputEvidence::integer_mismatches, &OutputEvidence::invalid_indices})
    worst.*count = std::max(one.*count, other.*count);
  return worst;
}

}  // namespace opsmith
