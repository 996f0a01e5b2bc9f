#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "util/data/json_fwd.h"

namespace opsmith {

enum class Dtype : uint8_t { fp32, fp16, bf16, int8, uint8, int16, int32, int64, boolean };
OPSMITH_DECLARE_JSON(Dtype);

struct DtypeTraits {
  const char* name;
  const char* cpp_type;  ///< as op.h spells it
  size_t bytes;
  int precision_bits;  ///< of the significand; 0 for integers and bool
  double lowest;
  double highest;
};

const DtypeTraits& traits(Dtype dtype);
inline bool is_floating(Dtype dtype) { return traits(dtype).precision_bits > 0; }

/// Takes the usual spellings, in any case: fp32, FP32, float32, float, torch.float32, op::fp16, int32_t.
Dtype parse_dtype(const std::string& name);

}  // namespace opsmith
