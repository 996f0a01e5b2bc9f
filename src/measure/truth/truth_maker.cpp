#include "measure/truth/truth_maker.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>
#include <numeric>

#include "measure/truth/error_sums.h"
#include "op/elements.h"
#include "util/base/vectorized.h"

namespace opsmith {
namespace {

constexpr double fp32_ulp = 0x1p-23;
constexpr int fp32_bits = 24;
constexpr int tf32_bits = 11;
/// Each weakening divides a profile's scale or offset by four, so this many bring any of them down to normal.
constexpr int most_weakenings = 8;

// Honest rounding errors vary from run to run, and the fewer values there are, the more one run may understate them.
constexpr int yardstick_runs_for_few_values = 8;
constexpr int yardstick_runs_when_light = 4;

// An output's scale stays within what fp32 can divide by.
constexpr double smallest_scale = 1e-30;
constexpr double largest_scale = 1e37;

/// Large tensors are worked on this many values at a time, so that they stay in the nearest cache between two steps.
constexpr size_t values_at_a_time = 2048;

OPSMITH_VECTORIZED double finite_rms(std::span<const double> values) {
  // Independent sums, which the compiler may keep in one vector.
  std::array<double, 16> sums{};
  const auto square = [](double value) {
    return std::abs(value) <= std::numeric_limits<double>::max() ? value * value : 0;
  };
  size_t at = 0;
  for (; at + sums.size() <= values.size(); at += sums.size()) {
    for (size_t lane = 0; lane < sums.size(); ++lane) sums[lane] += square(values[at + lane]);
  }
  for (; at < values.size(); ++at) sums[0] += square(values[at]);
  return values.empty() ? 0 : std::sqrt(std::reduce(sums.begin(), sums.end()) / static_cast<double>(values.size()));
}

/// How many values come near `highest`, the limit of their dtype, or pass it. A NaN or an infinity counts only with
/// `counts_nonfinite`: from mild inputs it is the operator's own result, as for the logarithm of zero.
OPSMITH_VECTORIZED size_t count_too_large(std::span<const double> values, double highest, bool counts_nonfinite) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  size_t finite = 0;
  size_t nonfinite = 0;
  for (const double value : values) {
    // The dtype's own extremes are masks, and so is minus infinity.
    const double size = std::abs(value) == highest || value == -infinity ? 0 : std::abs(value);
    finite += size > highest / 2 && size < infinity ? 1 : 0;
    nonfinite += size < infinity ? 0 : 1;
  }
  return finite + (counts_nonfinite ? nonfinite : 0);
}

/// The yardstick's `values` as a kernel would store them. Where the truth fits the dtype exactly, rounding would hide
/// an error that tips a kernel's result over, so a value is never rounded to nearer the truth than it was.
OPSMITH_VECTORIZED void round_yardstick(Dtype dtype, const double* values, const float* truth,
                                        std::span<float> rounded) {
  std::array<std::byte, values_at_a_time * sizeof(float)> elements;
  narrow(dtype, {values, rounded.size()}, elements.data());
  widen(dtype, elements.data(), rounded);
  for (size_t i = 0; i < rounded.size(); ++i) {
    const bool comes_nearer = std::abs(rounded[i] - truth[i]) < std::abs(values[i] - truth[i]);
    rounded[i] = comes_nearer ? static_cast<float>(values[i]) : rounded[i];
  }
}

/// The significand's bits under precision.compute.
int operand_bits(const PrecisionPolicy& policy) {
  return policy.compute.empty()     ? fp32_bits
         : policy.compute == "tf32" ? tf32_bits
                                    : traits(parse_dtype(policy.compute)).precision_bits;
}

double rounded_to_bits(double value, int bits) {
  int exponent = 0;
  const double fraction = std::frexp(value, &exponent);
  return std::ldexp(std::nearbyint(std::ldexp(fraction, bits)), exponent - bits);
}

class TruthMaker {
 public:
  TruthMaker(const Operator& op, const Reference& reference, Direction direction, const Trial& trial, Random random,
             Oracle& oracle)
      : direction_(direction),
        trial_(trial),
        layouts_(trial.tensors.tensors),
        random_(random),
        oracle_(oracle),
        reference_(reference),
        operand_bits_(operand_bits(op.precision)),
        truth_(trial, Mapping::anonymous(Truth::file_size(trial))) {
    truth_.header() = {};
    oracle_.arrange(trial, direction);
  }

  Truth make() {
    InputProfile profile = trial_.profile;
    for (int weakenings = 0; !attempt(profile, weakenings == most_weakenings); ++weakenings)
      profile = profile.weakened();
    const bool is_taped = direction_ == Direction::gradient && reference_.derivative() == Reference::Derivative::taped;
    if (is_taped && trial_.is_light() && trial_.id.profile == normal_profile.name) check_derivative();
    return std::move(truth_);
  }

 private:
  bool is_real_output(size_t i) const { return layouts_[i].is_written() && is_floating(layouts_[i].dtype); }
  bool is_saved(size_t i) const { return layouts_[i].tensor->origin == Tensor::Origin::saved_output; }

  /// False if the operator overflowed, unless this is the last attempt.
  bool attempt(const InputProfile& profile, bool is_last) {
    draw_inputs(profile);
    const bool saved_outputs_fit = save_forward_outputs();
    load_inputs(Arithmetic::fp64, false);
    oracle_.evaluate(direction_, Arithmetic::fp64, {}, lease_);
    const bool results_fit = store_expected(profile.amplitude() > 1);
    if (!(saved_outputs_fit && results_fit) && !is_last) return false;

    // Of several runs, the first is on the exact inputs. A single one is disturbed, as that errs more.
    const int runs = yardstick_runs();
    const bool fp32_fits = add_yardstick_run(runs > 1);
    if (!fp32_fits && !is_last) return false;
    for (int run = 1; run < runs; ++run) add_yardstick_run(false);
    finish_row_units(runs > 1);
    return true;
  }

  int yardstick_runs() const {
    const bool has_few_values = std::ranges::any_of(layouts_, [&](const TensorLayout& layout) {
      return layout.is_written() && layout.count * trial_.calls < enough_values_for_a_scale;
    });
    if (has_few_values) return yardstick_runs_for_few_values;
    if (!trial_.is_light()) return 1;
    // Autograd's noise may reach a whole row through one number, so a row counts as few values too.
    const bool is_autograd =
        direction_ == Direction::gradient && reference_.derivative() == Reference::Derivative::autograd;
    return is_autograd ? yardstick_runs_for_few_values : yardstick_runs_when_light;
  }

  void draw_inputs(const InputProfile& profile) {
    for (size_t i = 0; i < layouts_.size(); ++i) {
      if (!layouts_[i].is_read() || is_saved(i)) continue;
      lease_.give_way();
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
      lease_.give_way();
      oracle_.load(truth_, i);
      if (!is_floating(layout.dtype)) continue;
      const std::span<double> values = oracle_.reals(layout);
      if (arithmetic == Arithmetic::fp32 && operand_bits_ < fp32_bits) {
        for (double& value : values) value = rounded_to_bits(value, operand_bits_);
      }
      if (disturbed) random_.disturb(values, fp32_ulp);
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
    oracle_.evaluate(Direction::forward, Arithmetic::fp64, {}, lease_);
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
      lease_.give_way();
      if (!is_floating(layout.dtype)) {
        std::memcpy(truth_.expected(i), oracle_.elements(layout), trial_.calls * layout.bytes());
        continue;
      }
      const std::span<const double> values = oracle_.reals(layout);
      narrow(Dtype::fp32, values, truth_.expected(i));
      if (count_too_large(values, traits(layout.dtype).highest, inputs_are_strong) > 0) fit = false;
      const double rms = finite_rms(values);
      truth_.yardstick(i) = {.scale =
                                 std::clamp(rms > smallest_scale ? rms : input_scale(), smallest_scale, largest_scale)};
      std::ranges::fill(truth_.row_units(i), 0.0F);
    }
    return fit;
  }

  /// Where the truth is all zeros, an error can only be measured against what went in. The terms that cancelled may
  /// have been products of the inputs, and amplified as by 1 / sqrt(eps), so this only tells zero from garbage.
  double input_scale() const {
    constexpr double room_for_amplification = 64;
    double scale = room_for_amplification;
    for (const TensorLayout& layout : layouts_) {
      if (!layout.is_written() && is_floating(layout.dtype)) scale *= std::max(1.0, finite_rms(oracle_.reals(layout)));
    }
    return scale;
  }

  /// False if fp32 arithmetic overflowed where fp64 did not.
  bool add_yardstick_run(bool is_plain) {
    load_inputs(Arithmetic::fp32, !is_plain);
    const Oracle::Noise noise{is_plain ? 0 : derivative_noise_, random_.bits()};
    const double seconds = oracle_.evaluate(direction_, Arithmetic::fp32, noise, lease_);
    truth_.header().reference_seconds = reference_.seconds_in_plain_loops(trial_, seconds);
    bool fit = true;
    for (size_t i = 0; i < layouts_.size(); ++i) {
      if (!is_real_output(i)) continue;
      lease_.give_way();
      const std::span<const double> values = oracle_.reals(layouts_[i]);
      const std::span<const float> expected = truth_.expected_reals(i);
      Truth::Yardstick& yardstick = truth_.yardstick(i);
      ErrorSums sums{.scale = static_cast<float>(yardstick.scale)};
      const size_t length = Truth::judged_row_length(layouts_[i]);
      std::array<float, values_at_a_time> buffer;
      size_t at = 0;
      for (float& unit : truth_.row_units(i)) {
        for (const size_t row_end = at + length; at < row_end;) {
          const std::span rounded(buffer.data(), std::min(buffer.size(), row_end - at));
          round_yardstick(layouts_[i].dtype, &values[at], &expected[at], rounded);
          unit = std::max(unit, sums.add(rounded, &expected[at]).absolute);
          at += rounded.size();
        }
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
      if (length < Truth::shortest_row || !are_known) {
        std::ranges::fill(truth_.row_units(i), std::numeric_limits<float>::infinity());
        continue;
      }
      const float* row = truth_.expected_reals(i).data();
      for (float& unit : truth_.row_units(i)) {
        float largest = 0;
        for (const float value : std::span(row, length))
          largest = std::max(largest, std::isfinite(value) ? std::abs(value) : 0);
        // Where terms cancel, the whole row shares one rounding error, which the yardstick may have had by luck.
        const float four_roundings = std::ldexp(4.0F, -traits(layouts_[i].dtype).precision_bits);
        const bool cancels = unit > largest * std::max(row_unit::share_that_means_cancelling, four_roundings);
        unit += row_unit::share_of_row * largest +
                row_unit::share_of_output * static_cast<float>(truth_.yardstick(i).scale);
        if (cancels) unit = std::numeric_limits<float>::infinity();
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
    oracle_.evaluate(Direction::forward, Arithmetic::fp64, {}, lease_);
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
    // Both calls have added to the prediction and the norm.
    constexpr double least_norm = 1e-3;
    const double measured = (ahead - behind) / (2 * step);
    const double error = std::abs(measured - predicted / 2) / (std::sqrt(squares / 2) + least_norm);
    if (std::isfinite(error)) truth_.header().derivative_error = error;
  }

  Lease lease_{Lease::Use::work};
  Direction direction_;
  const Trial& trial_;
  const std::vector<TensorLayout>& layouts_;
  Random random_;
  Oracle& oracle_;
  const Reference& reference_;
  int operand_bits_;
  Truth truth_;
  double derivative_noise_ = 0;
};

}  // namespace

Truth make_truth(const Operator& op, const Reference& reference, Direction direction, const Trial& trial, Random random,
                 Oracle& oracle) {
  return TruthMaker(op, reference, direction, trial, random, oracle).make();
}

}  // namespace opsmith
