#include "measure/truth/fitness.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "measure/truth/compare.h"
#include "measure/truth/reference.h"
#include "op/elements.h"

namespace opsmith {
namespace {

/// Element `index` of what a trivial kernel writes to an output, over all calls. Nothing if it cannot.
using TrivialKernel = std::function<std::optional<double>(const Truth& truth, size_t output, size_t index)>;

/// Nothing if the kernel cannot write this output at these sizes.
std::optional<OutputEvidence> score_on(const Truth& truth, size_t output, const TrivialKernel& kernel) {
  const TensorLayout& layout = truth.trial().tensors.tensors[output];
  std::vector<std::byte> written(layout.bytes() * truth.trial().calls);
  for (size_t i = 0; i < layout.count * truth.trial().calls; ++i) {
    const std::optional<double> value = kernel(truth, output, i);
    if (!value) return std::nullopt;
    if (is_floating(layout.dtype)) {
      store_real(layout.dtype, written.data(), i, *value);
    } else {
      const bool fits_an_integer = std::abs(*value) < 0x1p62;
      store_integer(layout.dtype, written.data(), i, fits_an_integer ? static_cast<int64_t>(*value) : 0);
    }
  }
  return compare_output(truth, output, {written.data(), layout.bytes()});
}

std::vector<std::pair<std::string, TrivialKernel>> trivial_kernels(const Signature& signature, Direction direction) {
  std::vector<std::pair<std::string, TrivialKernel>> kernels{
      {"zeros", [](const Truth&, size_t, size_t) { return 0.0; }}};
  // The gradient of a sum really is a copy.
  if (direction == Direction::gradient) return kernels;
  kernels.emplace_back("a constant", [](const Truth& truth, size_t output, size_t) {
    const Dtype dtype = truth.trial().tensors.tensors[output].dtype;
    return load_element(is_floating(dtype) ? Dtype::fp32 : dtype, truth.expected(output), 0);
  });
  for (size_t input = 0; input < signature.tensors.size() && signature.tensors[input].role != Tensor::Role::output;
       ++input) {
    kernels.emplace_back(fmt::format("a copy of '{}'", signature.tensors[input].name),
                         [input](const Truth& truth, size_t output, size_t index) {
                           const std::vector<TensorLayout>& layouts = truth.trial().tensors.tensors;
                           return layouts[input].count == layouts[output].count
                                      ? std::optional(load_element(layouts[input].dtype, truth.input(input), index))
                                      : std::nullopt;
                         });
  }
  return kernels;
}

/// Up to the first in which the kernel is far off. Nothing if there is a trial that it cannot take.
std::optional<std::vector<TrialEvidence>> trials_of(const TrivialKernel& kernel, size_t output,
                                                    const std::vector<const Truth*>& truths) {
  std::vector<TrialEvidence> trials;
  for (const Truth* truth : truths) {
    const std::optional<OutputEvidence> score = score_on(*truth, output, kernel);
    if (!score) return std::nullopt;
    trials.push_back({.id = truth->trial().id, .outputs = {*score}});
    if (score->is_far_off()) break;
  }
  return trials;
}

}  // namespace

std::vector<TrivialKernelEvidence> try_trivial_kernels(const Signature& signature, Direction direction,
                                                       const std::vector<Truth>& truths) {
  std::vector<const Truth*> smallest_first;
  smallest_first.reserve(truths.size());
  for (const Truth& truth : truths) smallest_first.push_back(&truth);
  std::ranges::sort(smallest_first, {}, [](const Truth* truth) { return truth->bytes().size(); });

  const auto kernels = trivial_kernels(signature, direction);
  std::vector<TrivialKernelEvidence> tried;
  for (size_t output = 0; output < signature.tensors.size(); ++output) {
    if (signature.tensors[output].role == Tensor::Role::input) continue;
    bool are_all_far_off = true;
    for (const auto& [writes, kernel] : kernels) {
      auto trials = trials_of(kernel, output, smallest_first);
      if (!trials) continue;
      are_all_far_off = are_all_far_off && trials->back().outputs.front().is_far_off();
      tried.push_back({writes, signature.tensors[output].name, truths.front().trial().id.dtype, std::move(*trials)});
    }
    if (are_all_far_off) break;
  }
  return tried;
}

void require_true_derivative(const Operator& op, const std::vector<Truth>& truths) {
  constexpr double largest_honest_error = 1e-3;
  int checked = 0;
  int disagreeing = 0;
  for (const Truth& truth : truths) {
    if (truth.header().derivative_error >= 0) ++checked;
    if (truth.header().derivative_error > largest_honest_error) ++disagreeing;
  }
  // A kink may spoil the differences of one trial, but not of most.
  if (2 * disagreeing <= checked) return;
  throw InputError({reference_path(op)},
                   "its derivative disagrees with finite differences. Keep every value that depends on the inputs in "
                   "op::real: a cast to double or float drops its derivative.");
}

}  // namespace opsmith
