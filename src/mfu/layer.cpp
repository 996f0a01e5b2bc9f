#include "mfu/layer.h"

#include <fmt/core.h>

#include <utility>

#include "mfu/ceiling.h"
#include "util/data/json.h"

namespace opsmith::mfu {

OPSMITH_DEFINE_JSON(LayerPart, name, flops, floor_us, bottleneck, time_share)
OPSMITH_DEFINE_JSON(LayerCeiling, mfu_max, peak_TFLOPS, flops, floor_us, operators)

namespace {

struct LayerOperator {
  std::string name;
  Problem forward;
  double training_factor;  ///< forward and backward together, over forward
};

std::vector<LayerOperator> operators_of(const Layer& layer) {
  refuse_other_dims(layer.dims, {"B", "S", "H", "D", "F"});
  const auto size = [&](const std::string& name) {
    const auto found = find_dim(layer.dims, name);
    if (!found) throw InputError("a layer needs the sizes B, S, H and D, and " + name + " is missing");
    return *found;
  };
  const double tokens = size("B") * size("S");
  const double width = size("H") * size("D");
  const double hidden = find_dim(layer.dims, "F").value_or(4 * width);
  // Only training has gradients to all-reduce.
  const int devices = layer.training ? layer.devices : 1;
  const auto projection = [&](const char* name, double from, double to) {
    const Dims dims{{"M", tokens}, {"K", from}, {"N", to}};
    return LayerOperator{
        name, {.op_class = "matmul", .dtype = layer.dtype, .dims = dims, .tiled = layer.tiled, .devices = devices}, 3};
  };
  const auto by_row = [&](const char* name, const char* op_class, double cols) {
    const Dims dims{{"rows", tokens}, {"cols", cols}};
    return LayerOperator{name, {.op_class = op_class, .dtype = layer.dtype, .dims = dims, .devices = devices}, 2};
  };
  const Problem attention{
      .op_class = "flash_attention", .dtype = layer.dtype, .dims = layer.dims, .causal = layer.causal};
  return {by_row("attention_norm", "rmsnorm", width),
          projection("qkv_projection", width, 3 * width),
          {"attention", attention, 3.5},
          projection("output_projection", width, width),
          by_row("feed_forward_norm", "rmsnorm", width),
          projection("up_projection", width, hidden),
          by_row("activation", "elementwise", hidden),
          projection("down_projection", hidden, width)};
}

}  // namespace

LayerCeiling layer_ceiling(const Profile& hardware, const Layer& layer) {
  const double peak = hardware.peak(Engine::matrix, layer.dtype);
  LayerCeiling whole{.peak_TFLOPS = peak / 1e12};
  for (const LayerOperator& part : operators_of(layer)) {
    Work work = work_of(part.forward);
    const double factor = layer.training ? part.training_factor : 1;
    work.flops *= factor;
    work.bytes *= factor;
    const Ceiling ceiling = with_context("scoring the layer's " + part.name, [&] { return predict(hardware, work); });
    whole.operators.push_back({part.name, work.flops, ceiling.floor_us, ceiling.bottleneck});
    whole.flops += work.flops;
    whole.floor_us += ceiling.floor_us;
  }
  for (LayerPart& part : whole.operators) part.time_share = part.floor_us / whole.floor_us;
  whole.mfu_max = whole.flops / (peak * whole.floor_us / 1e6);
  return whole;
}

std::string describe(const LayerCeiling& ceiling) {
  std::vector<Strings> rows{{"operator", "GFLOP", "floor", "share", "bottleneck"}};
  for (const LayerPart& part : ceiling.operators) {
    rows.push_back({part.name, fmt::format("{:.4g}", part.flops / 1e9), format_microseconds(part.floor_us),
                    fmt::format("{:.1f}%", 100 * part.time_share), part.bottleneck});
  }
  return format_table(rows) + fmt::format("\nThe layer needs at least {}: MFU {:.4f} of {:.4g} TFLOP/s at most.\n",
                                          format_microseconds(ceiling.floor_us), ceiling.mfu_max, ceiling.peak_TFLOPS);
}

}  // namespace opsmith::mfu
