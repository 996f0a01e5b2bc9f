#include "measure/truth/truth.h"

#include "runner/protocol.h"

namespace opsmith {

size_t Truth::judged_row_length(const TensorLayout& layout) {
  return layout.row_length() >= shortest_row ? layout.row_length() : std::max<size_t>(layout.count, 1);
}

size_t Truth::lay_out(const Trial& trial, std::vector<Place>& places) {
  size_t size = protocol::round_up(sizeof(Header), 64);
  const auto reserve = [&](size_t bytes) { return std::exchange(size, size + protocol::round_up(bytes, 64)); };
  for (const TensorLayout& layout : trial.tensors.tensors) {
    Place& place = places.emplace_back();
    if (layout.is_read()) place.input = reserve(trial.calls * layout.bytes());
    if (!layout.is_written()) continue;
    place.expected = reserve(trial.calls * (is_floating(layout.dtype) ? layout.count * sizeof(float) : layout.bytes()));
    place.row_units = reserve(trial.calls * layout.count / judged_row_length(layout) * sizeof(float));
    place.yardstick = reserve(sizeof(Yardstick));
  }
  return size;
}

size_t Truth::file_size(const Trial& trial) {
  std::vector<Place> places;
  return lay_out(trial, places);
}

Truth::Truth(const Trial& trial, Mapping bytes) : trial_(&trial), bytes_(std::move(bytes)) { lay_out(trial, places_); }

std::span<float> Truth::expected_reals(size_t tensor) const {
  return {reinterpret_cast<float*>(expected(tensor)), trial_->calls * trial_->tensors.tensors[tensor].count};
}

std::span<float> Truth::row_units(size_t tensor) const {
  const TensorLayout& layout = trial_->tensors.tensors[tensor];
  return {reinterpret_cast<float*>(bytes_.data() + places_[tensor].row_units),
          trial_->calls * layout.count / judged_row_length(layout)};
}

}  // namespace opsmith
