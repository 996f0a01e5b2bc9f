#include "op/signature_parser.h"

#include <fmt/core.h>

#include <algorithm>

namespace opsmith {
namespace {

std::optional<Expression> optional_expression(const Operator& op, const Document& written) {
  return written ? std::optional(size_expression(op, written)) : std::nullopt;
}

bool holds_reals(const Tensor& tensor) { return !tensor.dtype || is_floating(*tensor.dtype); }

Tensor parse_tensor(const Operator& op, const std::string& name, const Document& written, Tensor::Role role) {
  Tensor tensor{.name = name, .role = role};
  for (const Document& extent : written["shape"].items()) tensor.shape.push_back(size_expression(op, extent));
  if (written["dtype"] && replace_all(written["dtype"].text(), "op::", "") != "real")
    tensor.dtype = dtype_at(written["dtype"]);
  tensor.when = optional_expression(op, written["when"]);
  if (const auto ends = written["range"].items(); !ends.empty()) {
    tensor.range = Tensor::Range{size_expression(op, ends[0]), size_expression(op, ends[1])};
  }
  tensor.unique = written["unique"].flag();
  tensor.sorted = written["sorted"].flag();
  return tensor;
}

size_t tensor_index(const Signature& signature, const std::string& name, Tensor::Role role, const Document& place) {
  Strings known;
  for (size_t i = 0; i < signature.tensors.size(); ++i) {
    if (signature.tensors[i].role != role) continue;
    if (signature.tensors[i].name == name) return i;
    known.push_back(signature.tensors[i].name);
  }
  place.fail(unknown_name(role == Tensor::Role::input ? "input" : "output", name, known));
}

Tensor::IndexOf parse_index_of(const Signature& earlier, const Tensor& tensor, const Document& written) {
  if (tensor.role != Tensor::Role::output || holds_reals(tensor))
    written.fail("index_of needs an output with an integer dtype");
  const Tensor& input =
      earlier.tensors[tensor_index(earlier, written["input"].text(), Tensor::Role::input, written["input"])];
  const auto rank = static_cast<int64_t>(input.shape.size());
  const int64_t axis = written["axis"].integer(-1);
  if (axis < -rank || axis >= rank) written["axis"].fail(fmt::format("'{}' has no axis {}", input.name, axis));
  return {input.name, axis < 0 ? axis + rank : axis};
}

Tensor gradient_tensor(const Signature& forward, size_t index, Tensor::Origin origin, const Document& place) {
  const Tensor& from = forward.tensors[index];
  const bool is_saved = origin == Tensor::Origin::saved_output;
  if (!is_saved && !holds_reals(from))
    place.fail(fmt::format("'{}' is not floating, so it has no gradient", from.name));
  return {.name = is_saved ? from.name : "grad_" + from.name,
          .role = origin == Tensor::Origin::input_gradient ? Tensor::Role::output : Tensor::Role::input,
          .shape = from.shape,
          .dtype = from.dtype,
          .when = from.when,
          .origin = origin,
          .forward_index = index};
}

}  // namespace

Dtype dtype_at(const Document& written) {
  const std::string name = written.text();
  return blaming(written.where(), [&] { return parse_dtype(name); });
}

Expression size_expression(const Operator& op, const Document& written) {
  const Strings known = op.size_names();
  const auto sample = [&](const std::string& name) {
    if (!std::ranges::contains(known, name)) throw InputError(unknown_name("dimension or attribute", name, known));
    return Value(1);
  };
  Expression expression = written.expression();
  if (expression.check_types(sample, [](auto&, auto&) {}) == Value::Type::text)
    written.fail("expected a number, not text");
  return expression;
}

Signature parse_forward_signature(const Operator& op, const Document& file, FieldNames names) {
  Signature signature{.flops = size_expression(op, file["flops"]),
                      .bytes = optional_expression(op, file["bytes"]),
                      .transcendentals = optional_expression(op, file["transcendentals"])};
  for (const auto& [key, role] :
       {std::pair{"inputs", Tensor::Role::input}, {"inout", Tensor::Role::inout}, {"outputs", Tensor::Role::output}}) {
    for (const auto& [name, written] : file[key].entries()) {
      names.claim(name, written);
      Tensor tensor = parse_tensor(op, name, written, role);
      if (written["index_of"]) tensor.index_of = parse_index_of(signature, tensor, written["index_of"]);
      if (role == Tensor::Role::inout && !signature.bytes) {
        written.fail("an operator with inout tensors needs 'bytes': how much one call must read and write");
      }
      tensor.forward_index = signature.tensors.size();
      signature.tensors.push_back(std::move(tensor));
    }
  }
  if (signature.tensors.empty() || signature.tensors.back().role == Tensor::Role::input) {
    file["outputs"].fail("the operator writes nothing: it needs 'outputs' or 'inout'");
  }
  return signature;
}

Signature parse_gradient_signature(const Operator& op, const Document& backward, FieldNames names) {
  const Signature& forward = op.forward;
  Signature signature{.flops = optional_expression(op, backward["flops"])
                                   .value_or(Expression("2 * (" + forward.flops.text() + ")", forward.flops.where())),
                      .bytes = optional_expression(op, backward["bytes"]),
                      .transcendentals = optional_expression(op, backward["transcendentals"])};
  Strings differentiated = backward["of"].texts();
  for (Tensor tensor : forward.tensors) {
    if (tensor.role == Tensor::Role::output) {
      if (!backward["of"] && holds_reals(tensor)) differentiated.push_back(tensor.name);
      continue;
    }
    tensor.role = Tensor::Role::input;
    names.claim(tensor.name, backward);
    signature.tensors.push_back(std::move(tensor));
  }
  const auto add = [&](const char* key, const Strings& listed, Tensor::Role role, Tensor::Origin origin) {
    if (listed.empty() && origin != Tensor::Origin::saved_output)
      backward[key].fail(fmt::format("'{}' needs at least one floating tensor", key));
    for (const std::string& name : listed) {
      signature.tensors.push_back(
          gradient_tensor(forward, tensor_index(forward, name, role, backward[key]), origin, backward[key]));
      names.claim(signature.tensors.back().name, backward[key]);
    }
  };
  add("saved", backward["saved"].texts(), Tensor::Role::output, Tensor::Origin::saved_output);
  add("of", differentiated, Tensor::Role::output, Tensor::Origin::output_gradient);
  add("wrt", backward["wrt"].texts(), Tensor::Role::input, Tensor::Origin::input_gradient);
  return signature;
}

}  // namespace opsmith
