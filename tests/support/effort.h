#pragma once

// Seeded tests run a short, fixed slice by default. These variables ask for more, or for another.

#include <string>

#include "util/base/text.h"
#include "util/fs/paths.h"

namespace opsmith::test {

/// OPSMITH_TEST_EFFORT: how many times more rounds to run.
inline int effort() {
  return static_cast<int>(parse_integer(environment_variable("OPSMITH_TEST_EFFORT").value_or("1")).value());
}

/// OPSMITH_TEST_SEED: any text.
inline std::string test_seed() { return environment_variable("OPSMITH_TEST_SEED").value_or("opsmith"); }

}  // namespace opsmith::test
