#include "op/random.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

namespace opsmith::test {
namespace {

TEST(Random, NormalsFollowTheNormalDistributionIntoItsTails) {
  std::vector<float> values(size_t{1} << 20U);
  Random({"seed"}).normals(values);
  const auto count = static_cast<double>(values.size());
  for (const double bound : {-4.0, -3.0, -1.5, -0.5, 0.0, 0.1, 1.0, 2.0, 4.0}) {
    const double expected = count * std::erfc(-bound / std::numbers::sqrt2) / 2;
    const auto below = static_cast<double>(std::ranges::count_if(values, [&](float value) { return value < bound; }));
    EXPECT_NEAR(below, expected, 4 * std::sqrt(expected * (1 - expected / count))) << bound;
  }
  for (const size_t apart : {size_t{1}, size_t{2}, values.size() / 2}) {
    double products = 0;
    for (size_t i = apart; i < values.size(); ++i) products += values[i] * values[i - apart];
    EXPECT_NEAR(products / count, 0, 4 / std::sqrt(count)) << apart;
  }
}

}  // namespace
}  // namespace opsmith::test
