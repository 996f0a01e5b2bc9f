#include "measure/truth/truth_maker.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <numeric>

#include "measure/truth/error_sums.h"
#include "measure/truth/pytorch.h"
#include "op/elements.h"
#include "util/base/clock.h"

namespace opsmith {
namespace {

constexpr double fp32_ulp = 0x1p-23;

double finite_rms(std::span<const double> values) {
  double squares = 0;
  for (const double value : values) squares += std::isfinite(value) ? value * value : 0;
  return values.empty() ? 0 : std::sqrt(squares / static_cast<double>(values.size()));
}

/// The significand's bits under precision.compute.
int operand_bits(const PrecisionPolicy& policy) {
  return policy.compute.empty()     ? 24
         : policy.compute == "tf32" ? 11
                                    : traits(parse_dtype(policy.compute)).precision_bits;
}

double rounded_to_bits(double value, int bits) {
  int exponent = 0;
  const double fraction = std::frexp(value, &exponent);
  return std::ldexp(std::nearbyint(std::ldexp(fraction, bits)), exponent - bits);
}

class TruthMaker {
 public:
  TruthMaker(const Operator& op, Direction direction, const Trial& trial, Random random, Oracle& oracle)
      : direction_(direction),
        trial_(trial),
        layouts_(trial.tensors.tensors),
        random_(random),
        oracle_(oracle),
        is_pytorch_(has_pytorch_reference(op)),
        operand_bits_(operand_bits(op.precision)),
        truth_(trial, Mapping::resizing(memory_file("").get(), Truth::file_size(trial))) {
    truth_.header() = {};
    oracle_.arrange(trial, direction);
  }

  Truth make() {
    InputProfile profile = trial_.profile;
    for (int weakenings = 0; !attempt(profile, weakenings == 8); ++weakenings) profile = profile.weakened();
    if (is_pytorch_) {
      // Autograd is the truth even past a detach(). A kernel's time limit must suit plain loops, not PyTorch's speed.
      truth_.header().reference_seconds = trial_.tensors.flops * static_cast<double>(trial_.calls) / 2e9 +
                                          std::min(truth_.header().reference_seconds, 0.5);
    } else if (direction_ == Direction::gradient && trial_.is_light() && trial_.id.profile == normal_profile.name) {
      check_derivative();
    }
    return std::move(truth_);
  }

 private:
  bool is_real_output(size_t i) const { return layouts_[i].is_written() && is_floating(layouts_[i].dtype); }
  bool is_saved(size_t i) const { return layouts_[i].tensor->origin == Tensor::Origin::saved_output; }

  /// False if the operator overflowed, unless this is the last attempt.
  bool attempt(const InputProfile& profile, bool is_last) {
    draw_inputs(profile);
    const bool saved_fit = save_forward_outputs();
    load_inputs(Arithmetic::fp64, false);
    oracle_.evaluate(direction_, Arithmetic::fp64);
    if (!(store_expected(profile.amplitude() > 1) && saved_fit) && !is_last) return false;
    // Honest rounding errors vary, and the fewer values there are, the more one run may understate them.
    const bool has_few_values = std::ranges::any_of(
        layouts_, [&](const TensorLayout& layout) { return layout.is_written() && layout.count * trial_.calls < 256; });
    // Autograd's noise may reach a whole row through one number, so a row is a few values too.
    const bool has_few_draws = is_pytorch_ && direction_ == Direction::gradient && trial_.is_light();
    const int runs = has_few_values || has_few_draws ? 8 : trial_.is_light() ? 4 : 1;
    for (int run = 0; run < runs; ++run) {
      if (!add_yardstick_run(run == 0 && runs > 1) && run == 0 && !is_last) return false;
    }
    finish_row_units(runs > 1);
    return true;
  }

  void draw_inputs(const InputProfile& profile) {
    for (size_t i = 0; i < layouts_.size(); ++i) {
      if (!layouts_[i].is_read() || is_saved(i)) continue;
      for (size_t call = 0; call < trial_.calls; ++call) {
        fill_input(layouts_[i], layouts_[i].tensor->is_gradient() ? normal_profile : profile, random_,
                   truth_.input(i) + call * layouts_[i].bytes());
      }
    }
  }

  /// With `disturbed`, each value moves by up to its last bit. The yardstick then errs as much as any
  /// backward-stable kernel may, even where the reference's own order of operations happens to be exact.
  void load_inputs(Arithmetic arithmetic, bool disturbed) {
    for (size_t i = 0; i < layouts_.size(); ++i) {
      const TensorLayout& layout = layouts_[i];
      if (!layout.is_read() || is_saved(i) || layout.count == 0) continue;
      if (!is_floating(layout.dtype)) {
        std::memcpy(oracle_.elements(layout), truth_.input(i), trial_.calls * layout.bytes());
        continue;
      }
      const std::span<double> values = oracle_.reals(layout);
      floats_.resize(values.size());
      widen(layout.dtype, truth_.input(i), floats_);
      std::ranges::copy(floats_, values.begin());
      if (arithmetic == Arithmetic::fp32 && operand_bits_ < 24) {
        for (double& value : values) value = rounded_to_bits(value, operand_bits_);
      }
      if (!disturbed) continue;
      for (double& value : values) value *= 1 + fp32_ulp * (2 * random_.uniform() - 1);
    }
  }

  /// Also sets how inexact a derivative may be. A kernel that starts from saved results inherits their rounding,
  /// and for an exponent such as a logsumexp the absolute error becomes a relative one.
  bool save_forward_outputs() {
    derivative_noise_ = std::max(fp32_ulp, std::ldexp(1, -operand_bits_));
    if (std::ranges::none_of(
            layouts_, [](const TensorLayout& layout) { return layout.tensor->origin == Tensor::Origin::saved_output; }))
      return true;
    load_inputs(Arithmetic::fp64, false);
    oracle_.evaluate(Direction::forward, Arithmetic::fp64);
    bool fit = true;
    for (size_t i = 0; i < layouts_.size(); ++i) {
      const TensorLayout& layout = layouts_[i];
      if (!is_saved(i) || layout.count == 0) continue;
      if (!is_floating(layout.dtype)) {
        std::memcpy(truth_.input(i), oracle_.elements(layout), trial_.calls * layout.bytes());
        continue;
      }
      const std::span<const double> values = oracle_.reals(layout);
      for (size_t at = 0; at < values.size(); ++at) {
        store_real(layout.dtype, truth_.input(i), at, values[at]);
        fit = fit && !(std::isfinite(values[at]) && std::abs(values[at]) > traits(layout.dtype).highest);
      }
      derivative_noise_ = std::max(
          {derivative_noise_, std::ldexp(0.5, -traits(layout.dtype).precision_bits), fp32_ulp * finite_rms(values)});
    }
    return fit;
  }

  /// False if a result comes near the dtype's limit, or if strong inputs broke even fp64.
  bool store_expected(bool inputs_are_strong) {
    bool fit = true;
    for (size_t i = 0; i < layouts_.size(); ++i) {
      const TensorLayout& layout = layouts_[i];
      if (!layout.is_written() || layout.count == 0) continue;
      if (!is_floating(layout.dtype)) {
        std::memcpy(truth_.expected(i), oracle_.elements(layout), trial_.calls * layout.bytes());
        continue;
      }
      const std::span<const double> values = oracle_.reals(layout);
      const double limit = traits(layout.dtype).highest / 2;
      std::ranges::transform(values, truth_.expected_reals(i).begin(), [&](double value) {
        // The dtype's own extremes are masks, and so is minus infinity.
        const bool is_mask = std::abs(value) == 2 * limit || value == -std::numeric_limits<double>::infinity();
        if (!(std::abs(value) <= limit) && !is_mask && (std::isfinite(value) || inputs_are_strong)) fit = false;
        return static_cast<float>(value);
      });
      const double rms = finite_rms(values);
      truth_.yardstick(i) = {.scale = std::clamp(rms > 1e-30 ? rms : input_scale(), 1e-30, 1e37)};
      std::ranges::fill(truth_.row_units(i), 0.0F);
    }
    return fit;
  }

  /// Where the truth is all zeros, an error can only be measured against what went in. The terms that cancelled may
  /// have been products of the inputs, and amplified as by 1 / sqrt(eps), so this only tells zero from garbage.
  double input_scale() const {
    double scale = 64;
    for (const TensorLayout& layout : layouts_) {
      if (!layout.is_written() && is_floating(layout.dtype)) scale *= std::max(1.0, finite_rms(oracle_.reals(layout)));
    }
    return scale;
  }

  /// False if fp32 arithmetic overflowed where fp64 did not.
  bool add_yardstick_run(bool is_plain) {
    load_inputs(Arithmetic::fp32, !is_plain);
    const Stopwatch watch;
    oracle_.evaluate(direction_, Arithmetic::fp32, is_plain ? 0 : derivative_noise_, random_.bits());
    truth_.header().reference_seconds = watch.seconds();
    bool fit = true;
    for (size_t i = 0; i < layouts_.size(); ++i) {
      if (!is_real_output(i)) continue;
      const std::span<const double> values = oracle_.reals(layouts_[i]);
      floats_.resize(values.size());
      // Where the truth fits the dtype exactly, rounding would hide an error that tips a kernel's result over.
      std::ranges::transform(values, truth_.expected_reals(i), floats_.begin(), [&](double value, float expected) {
        const float rounded = rounded_to(layouts_[i].dtype, value);
        return std::abs(rounded - expected) < std::abs(value - expected) ? static_cast<float>(value) : rounded;
      });
      Truth::Yardstick& yardstick = truth_.yardstick(i);
      ErrorSums sums{.scale = static_cast<float>(yardstick.scale)};
      const size_t length = Truth::judged_row_length(layouts_[i]);
      size_t start = 0;
      for (float& unit : truth_.row_units(i)) {
        unit = std::max(unit, sums.add({&floats_[start], length}, &truth_.expected_reals(i)[start]));
        start += length;
      }
      yardstick.errors = {std::max(yardstick.errors.mean, sums.stats().mean), std::max(yardstick.errors.max, sums.max)};
      fit = fit && sums.nonfinite_mismatches == 0;
    }
    return fit;
  }

  /// One run of the yardstick, or a row of a few values, tells too little of a single row to judge it by.
  void finish_row_units(bool are_known) {
    for (size_t i = 0; i < layouts_.size(); ++i) {
      if (!is_real_output(i)) continue;
      const size_t length = Truth::judged_row_length(layouts_[i]);
      const float* row = truth_.expected_reals(i).data();
      for (float& unit : truth_.row_units(i)) {
        float largest = 0;
        for (const float value : std::span(row, length))
          largest = std::max(largest, std::isfinite(value) ? std::abs(value) : 0);
        // Where terms cancel, the whole row shares one rounding error, which the yardstick may have had by luck.
        const bool cancels =
            unit > largest * std::max(0x1p-14F, std::ldexp(4.0F, -traits(layouts_[i].dtype).precision_bits));
        unit += 0x1p-16F * largest + 0x1p-22F * static_cast<float>(truth_.yardstick(i).scale);
        if (length < Truth::shortest_row || !are_known || cancels) unit = std::numeric_limits<float>::infinity();
        row += length;
      }
    }
  }

  /// The upstream gradient times the forward outputs, with the `wrt` inputs moved along a random direction. Also
  /// adds up what the gradient predicts for that direction, and its norm.
  double projected_output(Random direction, double step, double& predicted, double& squares) {
    load_inputs(Arithmetic::fp64, false);
    for (size_t i = 0; i < layouts_.size(); ++i) {
      if (!layouts_[i].is_written()) continue;
      const float* gradient = truth_.expected_reals(i).data();
      for (double& input : oracle_.forward_reals(layouts_[i])) {
        const double along = 2 * direction.uniform() - 1;
        input += step * along;
        predicted += along * *gradient;
        squares += double{*gradient} * *gradient;
        ++gradient;
      }
    }
    oracle_.evaluate(Direction::forward, Arithmetic::fp64);
    double total = 0;
    for (const TensorLayout& layout : layouts_) {
      if (layout.tensor->origin != Tensor::Origin::output_gradient) continue;
      const std::span<const double> outputs = oracle_.forward_reals(layout);
      total = std::inner_product(outputs.begin(), outputs.end(), oracle_.reals(layout).begin(), total);
    }
    return total;
  }

  /// Central differences catch a reference that drops a derivative, as by a cast to double.
  void check_derivative() {
    constexpr double step = 1e-6;
    double predicted = 0;
    double squares = 0;
    const double ahead = projected_output(random_, step, predicted, squares);
    const double behind = projected_output(random_, -step, predicted, squares);
    const double error = std::abs((ahead - behind) / (2 * step) - predicted / 2) / (std::sqrt(squares / 2) + 1e-3);
    if (std::isfinite(error)) truth_.header().derivative_error = error;
  }

  Direction direction_;
  const Trial& trial_;
  const std::vector<TensorLayout>& layouts_;
  Random random_;
  Oracle& oracle_;
  bool is_pytorch_;
  int operand_bits_;
  Truth truth_;
  double derivative_noise_ = 0;
  std::vector<float> floats_;
};

}  // namespace

Truth make_truth(const Operator& op, Direction direction, const Trial& trial, Random random, Oracle& oracle) {
  return TruthMaker(op, direction, trial, random, oracle).make();
}

}  // namespace opsmith
