#include "mfu/work.h"

#include <fmt/core.h>

#include <algorithm>

#include "op/dtype.h"
#include "util/base/error.h"
#include "util/base/text.h"

namespace opsmith::mfu {
namespace {

/// One forward call, in elements.
struct Counts {
  double flops = 0;
  double moved = 0;
  double weights = 0;
  double exps = 0;
};

using Extents = std::vector<double>;

Counts product_counts(const Extents& mkn) {
  const double m = mkn[0], k = mkn[1], n = mkn[2];
  return {2 * m * k * n, m * k + k * n + m * n, k * n};
}

Counts attention_counts(const Extents& bhsd) {
  const double tensor = bhsd[0] * bhsd[1] * bhsd[2] * bhsd[3];
  return {4 * tensor * bhsd[2], 4 * tensor};
}

/// Reads and writes every element once, and reads `weight_rows` rows of weights.
template <int flops_each, int weight_rows = 0, int exps_each = 0>
Counts row_counts(const Extents& shape) {
  const double elements = shape[0] * shape[1], weights = weight_rows * shape[1];
  return {flops_each * elements, 2 * elements + weights, weights, exps_each * elements};
}

Counts reduce_counts(const Extents& shape) { return {shape[0] * shape[1], shape[0] * shape[1] + shape[0]}; }

struct OpClass {
  Engine engine;
  Strings dims;
  Counts (*forward)(const Extents&) = nullptr;
  double backward_flops = 2;  ///< times the forward's; a gradient always moves twice the elements
};

const OpClass& find_class(const std::string& name) {
  static const Strings rows{"rows", "cols"};
  static const std::map<std::string, OpClass> classes{
      {"matmul", {Engine::matrix, {"M", "K", "N"}, product_counts}},
      {"mm_grad", {Engine::matrix, {"M", "K", "N"}, product_counts}},
      {"flash_attention", {Engine::matrix, {"B", "H", "S", "D"}, attention_counts, 2.5}},
      {"fused", {Engine::matrix}},
      {"conv", {Engine::matrix}},
      {"elementwise", {Engine::vector, rows, row_counts<1>}},
      {"vector", {Engine::vector, rows, row_counts<1>}},
      {"softmax", {Engine::vector, rows, row_counts<5, 0, 1>}},
      {"rmsnorm", {Engine::vector, rows, row_counts<4, 1>}},
      {"layernorm", {Engine::vector, rows, row_counts<7, 2>}},
      {"reduce", {Engine::vector, rows, reduce_counts}},
  };
  const auto found = classes.find(name);
  if (found == classes.end()) throw InputError(unknown_name("class", name, keys_of(classes)));
  return found->second;
}

/// The bytes of the types that have a peak and no tensors.
const std::map<std::string, double>& peak_only_dtypes() {
  static const std::map<std::string, double> bytes{{"fp64", 8}, {"tf32", 4}, {"fp8", 1}, {"mxfp4", 0.5}, {"int4", 0.5}};
  return bytes;
}

Counts formula_counts(const Problem& problem) {
  const OpClass& op_class = find_class(problem.op_class);
  if (op_class.forward == nullptr)
    throw InputError("the class " + problem.op_class + " has no formula, so its flops and bytes must be given");
  Extents extents;
  for (const std::string& name : op_class.dims) {
    const auto size = find_dim(problem.dims, name);
    if (!size) {
      throw InputError(
          fmt::format("{} needs the sizes {}, and {} is missing", problem.op_class, join(op_class.dims, ", "), name));
    }
    if (!(*size > 0)) throw InputError(fmt::format("the size {} must be above zero, not {}", name, *size));
    extents.push_back(*size);
  }
  Counts counts = op_class.forward(extents);
  if (problem.causal) counts.flops /= 2;
  if (!problem.backward && problem.op_class != "mm_grad") return counts;
  return {counts.flops * op_class.backward_flops, counts.moved * 2, counts.weights};
}

}  // namespace

Engine engine_of(const std::string& op_class) { return find_class(op_class).engine; }

Strings dims_of(const std::string& op_class) { return find_class(op_class).dims; }

std::string canonical_dtype(const std::string& name) {
  std::string word = replace_all(lowercase(trim(name)), "torch.", "");
  if (word == "float64" || word == "double") return "fp64";
  if (word.starts_with("float8")) return "fp8";
  if (peak_only_dtypes().contains(word)) return word;
  try {
    return traits(parse_dtype(name)).name;
  } catch (const InputError& error) {
    throw InputError(error.what() + (", " + join(keys_of(peak_only_dtypes()), ", ")));
  }
}

double element_bytes(const std::string& dtype) {
  const auto found = peak_only_dtypes().find(canonical_dtype(dtype));
  return found != peak_only_dtypes().end() ? found->second : static_cast<double>(traits(parse_dtype(dtype)).bytes);
}

Dims parse_dims(const std::string& text) {
  Dims dims;
  for (const std::string& pair : split(text, ',')) {
    const Strings sides = split(pair, '=');
    if (sides.size() != 2) throw InputError("sizes are written as M=512,K=256, not '" + pair + "'");
    const std::string name(trim(sides[0]));
    const auto size = parse_integer(trim(sides[1]));
    if (!size || *size <= 0)
      throw InputError(fmt::format("the size {} must be a whole number above zero, not '{}'", name, sides[1]));
    if (find_dim(dims, name)) throw InputError("the size " + name + " is given twice");
    dims[name] = static_cast<double>(*size);
  }
  return dims;
}

std::optional<double> find_dim(const Dims& dims, const std::string& name) {
  for (const auto& [written, size] : dims) {
    if (lowercase(written) == lowercase(name)) return size;
  }
  return std::nullopt;
}

void refuse_other_dims(const Dims& dims, const Strings& known) {
  for (const std::string& name : keys_of(dims)) {
    if (!std::ranges::contains(known, lowercase(name), lowercase))
      throw InputError(fmt::format("unknown size '{}'; known: {}", name, known.empty() ? "none" : join(known, ", ")));
  }
}

void check_options(const Problem& problem) {
  const bool is_product = find_class(problem.op_class).forward == product_counts;
  if (problem.causal && problem.op_class != "flash_attention") throw InputError("only flash_attention can be causal");
  if (problem.tiled && !is_product) throw InputError("the tiled bound holds only for matmul and mm_grad");
}

std::string scored_class(const Problem& problem) {
  return problem.op_class == "matmul" && problem.backward ? "mm_grad" : problem.op_class;
}

Work work_of(const Problem& problem) {
  check_options(problem);
  const bool needs_formula = !problem.flops || !problem.bytes || problem.devices > 1;
  const Counts counts = needs_formula ? formula_counts(problem) : Counts{};
  const double element = element_bytes(problem.dtype);
  return {.op_class = scored_class(problem),
          .dtype = canonical_dtype(problem.dtype),
          .flops = problem.flops.value_or(counts.flops),
          .bytes = problem.bytes.value_or(counts.moved * element),
          .transcendentals = problem.transcendentals.value_or(counts.exps),
          .comm_bytes = 2.0 * (problem.devices - 1) / problem.devices * counts.weights * element,
          .tiled = problem.tiled};
}

}  // namespace opsmith::mfu
