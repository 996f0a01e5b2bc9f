#include "measure/truth/compare.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "gates/precision_rule.h"
#include "measure/truth/error_sums.h"
#include "op/elements.h"

namespace opsmith {
namespace {

/// Keeps the few wrong values that are most worth showing, all from the first call that has any.
class WorstValues {
 public:
  explicit WorstValues(const TensorLayout& layout) : layout_(layout) {}

  void offer(double badness, size_t call, size_t index, double got, double expected) {
    if (!kept_.empty() && call != call_) {
      if (badness <= 4 * kept_.front().badness) return;
      kept_.clear();
    }
    if (kept_.size() == shown && badness <= kept_.back().badness) return;
    call_ = call;
    kept_.insert(std::ranges::upper_bound(kept_, badness, std::greater{}, &Candidate::badness),
                 {badness, index, got, expected});
    kept_.resize(std::min(kept_.size(), shown));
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
  static constexpr size_t shown = 4;
  const TensorLayout& layout_;
  std::vector<Candidate> kept_;
  size_t call_ = 0;
};

bool is_still_poison(const Slices& got, const TensorLayout& layout, size_t call, size_t index) {
  const std::span element(got.of_call(call) + index * traits(layout.dtype).bytes, traits(layout.dtype).bytes);
  return got.poison && std::ranges::all_of(element, [&](std::byte part) { return part == std::byte{*got.poison}; });
}

void add_real_errors(const Truth& truth, size_t tensor, const Slices& got, ErrorSums& sums, OutputEvidence& evidence) {
  const TensorLayout& layout = truth.trial().tensors.tensors[tensor];
  const size_t row_length = Truth::judged_row_length(layout);
  const float* expected = truth.expected_reals(tensor).data();
  const float* unit = truth.row_units(tensor).data();
  std::array<float, 2048> widened{};
  for (size_t call = 0; call < truth.trial().calls; ++call) {
    for (size_t row = 0; row < layout.count; row += row_length, ++unit) {
      for (size_t done = 0; done < row_length;) {
        const std::byte* elements = got.of_call(call) + (row + done) * traits(layout.dtype).bytes;
        std::span<const float> values(reinterpret_cast<const float*>(elements), row_length - done);
        if (layout.dtype != Dtype::fp32) {
          const std::span part(widened.data(), std::min(widened.size(), values.size()));
          widen(layout.dtype, elements, part);
          values = part;
        }
        evidence.row_error = std::max(evidence.row_error, double{sums.add(values, expected)} / *unit);
        expected += values.size();
        done += values.size();
      }
    }
  }
}

void find_worst_reals(const Truth& truth, size_t tensor, const Slices& got, const ErrorSums& sums,
                      OutputEvidence& evidence) {
  const TensorLayout& layout = truth.trial().tensors.tensors[tensor];
  const bool by_row = precision_failure(evidence, truth.trial().id.profile) == "PRECISION_ROW";
  const std::span<const float> expected = truth.expected_reals(tensor);
  const std::span<const float> units = truth.row_units(tensor);
  const size_t row_length = Truth::judged_row_length(layout);
  WorstValues worst(layout);
  for (size_t call = 0, at = 0; call < truth.trial().calls; ++call) {
    for (size_t i = 0; i < layout.count; ++i, ++at) {
      const auto value = static_cast<float>(load_element(layout.dtype, got.of_call(call), i));
      const double error = sums.error_of(value, expected[at]);
      if (error <= evidence.yardstick.max && !by_row) continue;
      if (error > 0.5 && is_still_poison(got, layout, call, i)) ++evidence.unwritten;
      worst.offer(by_row ? std::abs(value - expected[at]) / units[at / row_length] : error, call, i, value,
                  expected[at]);
    }
  }
  evidence.worst = worst.values();
}

void compare_reals(const Truth& truth, size_t tensor, const Slices& got, OutputEvidence& evidence) {
  ErrorSums sums{.scale = static_cast<float>(truth.yardstick(tensor).scale)};
  add_real_errors(truth, tensor, got, sums, evidence);
  evidence.kernel = sums.stats();
  evidence.yardstick = truth.yardstick(tensor).errors;
  evidence.mere = sums.count > 0 ? sums.customary_sum / static_cast<double>(sums.count) : 0;
  evidence.mare = sums.customary_max;
  evidence.nonfinite_mismatches = sums.nonfinite_mismatches;
  if (!precision_failure(evidence, truth.trial().id.profile).empty())
    find_worst_reals(truth, tensor, got, sums, evidence);
}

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
      const bool valid = !selects || judge->claim(position, value);
      if (valid &&
          (selects ? judge->selected(position, value) == judge->selected(position, expected) : value == expected))
        continue;
      ++(is_still_poison(got, layout, call, i) ? evidence.unwritten
         : valid                               ? evidence.integer_mismatches
                                               : evidence.invalid_indices);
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
  if (layout.count > 0) (is_floating(layout.dtype) ? compare_reals : compare_integers)(truth, tensor, got, evidence);
  return evidence;
}

}  // namespace opsmith
