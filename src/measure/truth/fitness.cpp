#include "measure/truth/fitness.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "gates/precision_rule.h"
#include "measure/truth/compare.h"
#include "op/elements.h"

namespace opsmith {
namespace {

/// Element `index` of what a trivial kernel writes to an output, over all calls. Nothing if it cannot.
using TrivialKernel = std::function<std::optional<double>(const Truth& truth, size_t output, size_t index)>;

bool passes_trial(const Truth& truth, size_t output, const TrivialKernel& kernel) {
  const TensorLayout& layout = truth.trial().tensors.tensors[output];
  std::vector<std::byte> written(layout.bytes() * truth.trial().calls);
  for (size_t i = 0; i < layout.count * truth.trial().calls; ++i) {
    const std::optional<double> value = kernel(truth, output, i);
    if (!value) return false;
    if (is_floating(layout.dtype)) {
      store_real(layout.dtype, written.data(), i, *value);
    } else {
      store_integer(layout.dtype, written.data(), i, std::abs(*value) < 0x1p62 ? static_cast<int64_t>(*value) : 0);
    }
  }
  return precision_failure(compare_output(truth, output, {written.data(), layout.bytes()}), truth.trial().id.profile)
      .empty();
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

void require_hard_operator(const Operator& op, Direction direction, const std::vector<Truth>& truths) {
  std::vector<const Truth*> smallest_first;
  smallest_first.reserve(truths.size());
  for (const Truth& truth : truths) smallest_first.push_back(&truth);
  std::ranges::sort(smallest_first, {}, [](const Truth* truth) { return truth->bytes().size(); });
  const Signature& signature = op.signature(direction);
  const auto kernels = trivial_kernels(signature, direction);
  Strings findings;
  for (size_t output = 0; output < signature.tensors.size(); ++output) {
    if (signature.tensors[output].role == Tensor::Role::input) continue;
    const auto passing = std::ranges::find_if(kernels, [&](const auto& kernel) {
      return std::ranges::all_of(smallest_first,
                                 [&](const Truth* truth) { return passes_trial(*truth, output, kernel.second); });
    });
    if (passing == kernels.end()) return;
    findings.push_back(fmt::format("{} for '{}'", passing->first, signature.tensors[output].name));
  }
  throw InputError({fs::path(op.origin) / op.reference},
                   fmt::format("TRIVIAL_OPERATOR: a kernel that writes {} would pass every case, so a verdict would "
                               "prove nothing. Check the "
                               "reference, and the ranges in op.yaml.",
                               join(findings, " and ")));
}

/// A kink may spoil the differences of one trial, but not of most.
void require_true_derivative(const Operator& op, const std::vector<Truth>& truths) {
  std::vector<double> errors;
  for (const Truth& truth : truths) {
    if (truth.header().derivative_error >= 0) errors.push_back(truth.header().derivative_error);
  }
  if (2 * static_cast<size_t>(std::ranges::count_if(errors, [](double error) { return error > 1e-3; })) <=
      errors.size())
    return;
  throw InputError({fs::path(op.origin) / op.reference},
                   "its derivative disagrees with finite differences. Keep every value that depends on the inputs in "
                   "op::real: a cast to "
                   "double or float drops its derivative.");
}

}  // namespace

void require_fit_operator(const Operator& op, Direction direction, const std::vector<Truth>& truths) {
  require_true_derivative(op, truths);
  require_hard_operator(op, direction, truths);
}

}  // namespace opsmith
