#pragma once

#include <string>
#include <vector>

#include "mfu/profile.h"
#include "mfu/work.h"
#include "util/base/text.h"

namespace opsmith::mfu {

/// One transformer layer.
struct Layer {
  /// B sequences of S tokens, H heads of D values each, and F hidden values in the feed-forward block
  /// (by default 4 H D).
  Dims dims;
  std::string dtype;
  bool training = false;
  bool causal = false;
  bool tiled = false;
  int devices = 1;
};

struct LayerPart {
  std::string name;
  double flops = 0;
  double floor_us = 0;
  std::string bottleneck;
  double time_share = 0;
};

/// The layer with each of its operators at its floor, one after another.
struct LayerCeiling {
  double mfu_max = 0;
  double peak_TFLOPS = 0;
  double flops = 0;
  double floor_us = 0;
  std::vector<LayerPart> operators;
};
OPSMITH_DECLARE_JSON(LayerCeiling);

LayerCeiling layer_ceiling(const Profile& hardware, const Layer& layer);

std::string describe(const LayerCeiling& ceiling);

}  // namespace opsmith::mfu
