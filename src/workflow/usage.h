#pragma once

#include <cstdint>

#include "util/data/json_fwd.h"

namespace opsmith {

/// What a model's service charged.
struct Usage {
  int64_t input_tokens = 0;  ///< the cached ones among them
  int64_t output_tokens = 0;
  double dollars = 0;
  int64_t cached_tokens = 0;  ///< serves to price a turn; the journal does not keep it

  Usage& operator+=(const Usage& more);
  bool operator==(const Usage&) const = default;
};
OPSMITH_DECLARE_JSON(Usage);

/// The usage of one agent's turn, and how long it took.
struct Cost : Usage {
  double seconds = 0;
};
OPSMITH_DECLARE_JSON(Cost);

/// The usage of a workspace's whole life, and the rest of what its budget limits.
struct Spend : Usage {
  int spawns = 0;
  double hours = 0;  ///< that engines have worked; waiting for a person is not counted
};
OPSMITH_DECLARE_JSON(Spend);

inline constexpr double seconds_per_hour = 3600;

}  // namespace opsmith
