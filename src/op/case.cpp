#include "op/case.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

namespace opsmith {
namespace {

Expression::Lookup lookup_in(const Sizes& sizes) {
  return [&sizes](const std::string& name) { return sizes.at(name); };
}

[[noreturn]] void refuse_value(const Expression& expression, const std::string& cause) {
  throw InputError(expression.where(), fmt::format("'{}' {}", expression.text(), cause));
}

double amount_of_work(const Expression& expression, const Sizes& sizes) {
  const double amount = expression.evaluate(lookup_in(sizes)).real();
  if (amount < 0) refuse_value(expression, "is negative");
  return amount;
}

std::pair<double, double> resolve_range(const TensorLayout& layout, const Sizes& sizes) {
  const Tensor::Range& range = *layout.tensor->range;
  double low = std::max(range.low.evaluate(lookup_in(sizes)).real(), traits(layout.dtype).lowest);
  double high = std::min(range.high.evaluate(lookup_in(sizes)).real(), traits(layout.dtype).highest);
  const bool whole = !is_floating(layout.dtype);
  if (whole) {
    low = std::ceil(low);
    high = std::floor(high);
  }
  const double needed = whole && layout.tensor->unique ? static_cast<double>(layout.row_length()) : 1;
  if (high - low + 1 < needed || high < low) {
    refuse_value(range.high, fmt::format("leaves '{}' too few values: it needs {} in [{}, {}]", layout.tensor->name,
                                         needed, low, high));
  }
  return {low, high};
}

TensorLayout lay_out(const Tensor& tensor, const Sizes& sizes, Dtype dtype) {
  TensorLayout layout{.tensor = &tensor, .dtype = tensor.dtype.value_or(dtype)};
  layout.present = !tensor.when || tensor.when->evaluate(lookup_in(sizes)).truth();
  if (!layout.present) return layout;
  double count = 1;
  for (const Expression& extent : tensor.shape) {
    layout.shape.push_back(extent.evaluate_integer(lookup_in(sizes)));
    if (layout.shape.back() < 0) refuse_value(extent, "is negative");
    count *= static_cast<double>(layout.shape.back());
    if (count > 0x1p48)
      refuse_value(extent, fmt::format("gives '{}' more than the limit of 2^48 elements", tensor.name));
  }
  layout.count = static_cast<size_t>(count);
  if (tensor.range && layout.is_read() && layout.count > 0) layout.range = resolve_range(layout, sizes);
  return layout;
}

void check_index_shape(const TensorLayout& indices, const TensorLayout& input) {
  const auto without_axis = [&](std::vector<int64_t> shape) {
    if (shape.size() == input.shape.size()) shape.erase(shape.begin() + indices.tensor->index_of->axis);
    return shape;
  };
  if (!input.present || without_axis(indices.shape) != without_axis(input.shape)) {
    throw InputError(fmt::format("'{}' must have the shape of '{}' but for the axis that it indexes",
                                 indices.tensor->name, input.tensor->name));
  }
}

int64_t checked_dim(const Dim& dim, const Sizes& given) {
  if (!given.contains(dim.name) && dim.min != dim.max) throw InputError(fmt::format("'{}' is not given", dim.name));
  const int64_t size = given.contains(dim.name) ? given.at(dim.name).integer() : dim.min;
  if (!dim.values.empty() && !std::ranges::contains(dim.values, size)) {
    throw InputError(fmt::format("{} = {} is not one of {}", dim.name, size, fmt::join(dim.values, ", ")));
  }
  if (size < dim.min || size > dim.max)
    throw InputError(fmt::format("{} = {} is outside [{}, {}]", dim.name, size, dim.min, dim.max));
  if (size % dim.multiple_of != 0)
    throw InputError(fmt::format("{} = {} is not a multiple of {}", dim.name, size, dim.multiple_of));
  return size;
}

Value checked_attribute(const Attribute& attribute, const Sizes& given) {
  if (!given.contains(attribute.name)) return attribute.values.front();
  Value value = given.at(attribute.name);
  const Value::Type type = attribute.values.front().type();
  if (type == Value::Type::real) value = value.real();
  if (type == Value::Type::integer) value = value.integer();
  if (type == Value::Type::boolean && (value.real() == 0 || value.real() == 1)) value = value.truth();
  if (value.type() != type || (attribute.values.size() > 1 && !std::ranges::contains(attribute.values, value))) {
    throw InputError(fmt::format("{} = {} is not one of the attribute's values", attribute.name, value.text()));
  }
  return value;
}

Value derive(const Operator& op, const std::string& name, Sizes& sizes, size_t depth) {
  if (sizes.contains(name)) return sizes.at(name);
  const Expression& formula = *std::ranges::find(op.dims, name, &Dim::name)->derived;
  if (depth > op.dims.size()) refuse_value(formula, "depends on itself");
  for (const std::string& other : formula.names()) derive(op, other, sizes, depth + 1);
  const int64_t size = formula.evaluate_integer(lookup_in(sizes));
  if (size < 0) refuse_value(formula, "is negative");
  return sizes[name] = size;
}

}  // namespace

size_t Case::tensor_bytes() const {
  size_t total = 0;
  for (const TensorLayout& layout : tensors) total += layout.bytes();
  return total;
}

const TensorLayout& Case::named(const std::string& name) const {
  return *std::ranges::find_if(tensors, [&](const TensorLayout& layout) { return layout.tensor->name == name; });
}

Case make_case(const Operator& op, Direction direction, const Sizes& sizes, Dtype dtype) {
  const Signature& signature = op.signature(direction);
  Case made{.sizes = sizes, .dtype = dtype};
  for (const Tensor& tensor : signature.tensors) {
    made.tensors.push_back(lay_out(tensor, sizes, dtype));
    if (tensor.index_of && made.tensors.back().present)
      check_index_shape(made.tensors.back(), made.named(tensor.index_of->input));
  }
  const auto add_scalar = [&](const Value& value) {
    made.scalars.push_back(value.type() == Value::Type::real ? std::bit_cast<uint64_t>(value.real())
                                                             : static_cast<uint64_t>(value.integer()));
  };
  for (const Dim& dim : op.dims) add_scalar(sizes.at(dim.name));
  for (const Attribute& attribute : op.attrs) add_scalar(sizes.at(attribute.name));
  made.flops = amount_of_work(signature.flops, sizes);
  made.bytes = signature.bytes ? amount_of_work(*signature.bytes, sizes) : static_cast<double>(made.tensor_bytes());
  made.transcendentals = signature.transcendentals ? amount_of_work(*signature.transcendentals, sizes) : 0;
  return made;
}

Sizes complete_sizes(const Operator& op, const Sizes& given) {
  const Strings known = op.size_names();
  for (const auto& [name, value] : given) {
    if (!std::ranges::contains(known, name)) throw InputError(unknown_name("dimension or attribute", name, known));
  }
  Sizes sizes;
  for (const Attribute& attribute : op.attrs) sizes[attribute.name] = checked_attribute(attribute, given);
  for (const Dim& dim : op.dims) {
    if (!dim.derived) sizes[dim.name] = checked_dim(dim, given);
  }
  for (const Dim& dim : op.dims) {
    const Value size = derive(op, dim.name, sizes, 0);
    if (given.contains(dim.name) && given.at(dim.name).real() != size.real()) {
      throw InputError(
          fmt::format("{} follows from the others as {}, not {}", dim.name, size.text(), given.at(dim.name).text()));
    }
  }
  for (const Expression& constraint : op.constraints) {
    if (!constraint.evaluate(lookup_in(sizes)).truth()) refuse_value(constraint, "does not hold");
  }
  // Laying out proves that every shape and range makes sense at these sizes.
  make_case(op, Direction::forward, sizes, op.dtypes.front());
  if (op.gradient) make_case(op, Direction::gradient, sizes, op.dtypes.front());
  return sizes;
}

std::string describe_sizes(const Sizes& sizes) {
  Strings parts;
  for (const auto& [name, value] : sizes) parts.push_back(name + "=" + value.text());
  return join(parts, " ");
}

}  // namespace opsmith
