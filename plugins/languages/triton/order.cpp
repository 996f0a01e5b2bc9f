#include "order.h"

#include <algorithm>
#include <array>

#include "mfu/profile.h"
#include "op/case.h"
#include "plugin/device.h"
#include "util/data/json.h"

namespace opsmith::triton {
namespace {

/// kernel.py, else model_new.py, else the only Python file, as when `--kernel` names one.
std::string entry_file(const FileTree& kernel) {
  Strings files = keys_of(kernel);
  std::erase_if(files, [](const std::string& name) { return !name.ends_with(".py"); });
  if (files.size() == 1) return files.front();
  return kernel.contains("model_new.py") && !kernel.contains("kernel.py") ? "model_new.py" : "kernel.py";
}

/// The lane's card, or where there is none to ask, that of the profile.
Card card_of(const Target& target) {
  if (target.device->card && target.device->card->cores) return *target.device->card;
  const mfu::Profile profile = mfu::load_profile(target.hw);
  return {"NVIDIA " + profile.name, target.compiler.flags, profile.cores};
}

/// Under the interpreter, a kernel is held to what the default card of the target cuda takes.
Json describe_card(const Target& target) {
  const Card card = card_of(target.device ? target : load_target_for("cuda", ""));
  constexpr std::string_view mark = "sm_";
  const std::string flags = join(card.flags, " ");
  const int architecture = std::stoi(flags.substr(flags.rfind(mark) + mark.size()));
  return {{"name", card.name}, {"architecture", architecture}, {"processors", card.cores.value_or(1)}};
}

Json describe_call(const BuildPurpose& purpose, const Sizes& sizes) {
  Json shapes = Json::array();
  for (const TensorLayout& layout : make_case(*purpose.op, purpose.direction, sizes, purpose.dtype).tensors)
    shapes.push_back(layout.present ? Json(layout.shape) : Json());
  return {{"sizes", sizes}, {"shapes", shapes}, {"is_listed", std::ranges::contains(purpose.op->cases, sizes)}};
}

}  // namespace

std::string describe_order(const FileTree& kernel, const Target& target, const BuildPurpose& purpose) {
  const Operator& op = *purpose.op;
  Json order{{"entry", entry_file(kernel)},
             {"card", describe_card(target)},
             {"is_gradient", purpose.direction == Direction::gradient},
             {"is_interpreted", !target.device},
             {"tensors", Json::array()},
             {"scalars", Json::array()},
             {"calls", Json::array()}};
  if (op.reference.ends_with(".py")) order["model"] = op.files.at(op.reference);
  for (const Tensor& tensor : op.signature(purpose.direction).tensors) {
    order["tensors"].push_back({{"name", tensor.name},
                                {"role", std::array{"input", "output", "inout"}.at(static_cast<size_t>(tensor.role))},
                                {"dtype", traits(tensor.dtype.value_or(purpose.dtype)).name}});
  }
  for (const Dim& dim : op.dims) order["scalars"].push_back(Json::array({dim.name, "q"}));
  for (const Attribute& attribute : op.attrs) {
    const char* code = std::array{"?", "q", "d"}.at(static_cast<size_t>(attribute.values.front().type()));
    order["scalars"].push_back(Json::array({attribute.name, code}));
  }
  for (const Sizes& sizes : purpose.sizes) order["calls"].push_back(describe_call(purpose, sizes));
  return dump_json(order);
}

}  // namespace opsmith::triton
