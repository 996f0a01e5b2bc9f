#pragma once

#include <span>
#include <vector>

#include "measure/cache/mapping.h"
#include "measure/truth/plan.h"

namespace opsmith {

/// The inputs of one trial, what they should give, and how far honest rounding strays from that. It is a view of
/// one cached file, which never enters a kernel's process.
class Truth {
 public:
  struct Header {
    double reference_seconds = 0;  ///< of the yardstick, for all calls
    /// For a gradient: how far finite differences are from it, relatively. Negative if it was not checked.
    double derivative_error = -1;
  };
  struct Yardstick {
    ErrorStats errors;
    double scale = 1;  ///< the rms of the truth, or of the inputs where the truth is all zeros
  };

  /// `bytes` has the size that file_size gives.
  Truth(const Trial& trial, Mapping bytes);
  static size_t file_size(const Trial& trial);

  const Trial& trial() const { return *trial_; }
  const Mapping& bytes() const { return bytes_; }
  Header& header() const { return *reinterpret_cast<Header*>(bytes_.data()); }

  // These take an index into the trial's tensors, and span all its calls.
  /// In the tensor's dtype.
  std::byte* input(size_t tensor) const { return bytes_.data() + places_[tensor].input; }
  /// For an integer output, in its dtype.
  std::byte* expected(size_t tensor) const { return bytes_.data() + places_[tensor].expected; }
  /// For a floating one: the fp64 result, rounded once to fp32. The tightest limit is 256 times that rounding.
  std::span<float> expected_reals(size_t tensor) const;
  /// The error that is natural to each row: its own yardstick's, and a small share of its own size.
  std::span<float> row_units(size_t tensor) const;
  Yardstick& yardstick(size_t tensor) const {
    return *reinterpret_cast<Yardstick*>(bytes_.data() + places_[tensor].yardstick);
  }

  /// Rows too short to have a scale of their own are judged together, a call at a time.
  static size_t judged_row_length(const TensorLayout& layout);
  static constexpr size_t shortest_row = 16;

 private:
  struct Place {
    size_t input = 0;
    size_t expected = 0;
    size_t row_units = 0;
    size_t yardstick = 0;
  };
  /// Returns the file's size.
  static size_t lay_out(const Trial& trial, std::vector<Place>& places);

  const Trial* trial_;
  Mapping bytes_;
  std::vector<Place> places_;
};

}  // namespace opsmith
