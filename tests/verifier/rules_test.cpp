#include <random>

#include "evidence/statistics.h"
#include "gates/precision_rule.h"
#include "measure/toolchain/preamble.h"
#include "support/testing.h"

namespace opsmith::test {
namespace {

TEST(Statistics, TheIntervalDropsOutliersOnceThereAreEnoughSamples) {
  const MedianInterval interval = median_interval({1, 10, 10, 11, 11, 12, 12, 13, 13, 14, 14, 900});
  EXPECT_EQ(interval.median, 12);
  EXPECT_EQ(interval.low, 10);
  EXPECT_EQ(interval.high, 14);
}

TEST(Statistics, NoiseIsSeldomCalledAGainAndARealGainIs) {
  std::mt19937 random(1);
  std::lognormal_distribution<double> noise(0, 0.1);
  const auto calls = [&](double true_ratio) {
    int called = 0;
    for (int run = 0; run < 1000; ++run) {
      TimingEvidence timing;
      for (int sample = 0; sample < 16; ++sample) {
        timing.kernel_us.push_back(noise(random));
        timing.baseline_us.push_back(true_ratio * noise(random));
      }
      called += speedup_over({timing}, &TimingEvidence::baseline_us)->call != Speedup::Call::same ? 1 : 0;
    }
    return called;
  };
  EXPECT_LT(calls(1), 20);
  EXPECT_GT(calls(1.4), 980);
}

TEST(Statistics, AGainOnOneCaseThatCostsMoreOnAnotherIsALoss) {
  const auto timed = [](double kernel) {
    return TimingEvidence{.kernel_us = std::vector(16, kernel), .rival_us = std::vector(16, 1.0)};
  };
  EXPECT_EQ(speedup_over({timed(0.8), timed(1.5)}, &TimingEvidence::rival_us)->call, Speedup::Call::slower);
}

TEST(PrecisionRule, OnlyHostileInputsGetSlackForBadConditioning) {
  const OutputEvidence output{.values = 1000, .kernel = {1e-3, 1e-2}, .yardstick = {1e-4, 1e-3}};
  EXPECT_EQ(precision_failure(output, "normal"), "PRECISION_MEAN");
  EXPECT_EQ(precision_failure(output, "offset_up"), "");
  EXPECT_EQ(precision_failure({.values = 1000, .kernel = {1e-2, 1e-2}, .yardstick = {1e-4, 1e-3}}, "offset_up"),
            "PRECISION_MEAN");
}

TEST(Preamble, StopsWhereAnIncludeCouldMeanSomethingElse) {
  const auto preamble = [](const std::string& text) {
    return system_preamble({{"k.cpp", text}, {"a.h", "#pragma once\n#include <b>\nint a;"}}, "k.cpp");
  };
  EXPECT_EQ(preamble("// why\n#include <a>\n#include \"op.h\" /* x */\n#include <b>\nint x;"),
            "#include <a>\n#include <b>\n");
  EXPECT_EQ(preamble("#define NDEBUG\n#include <a>\n"), "");
  EXPECT_EQ(preamble("// \\\n#include <a>\n"), "");
  EXPECT_EQ(preamble("#include \"a.h\"\n#include <c>\n"), "#include <b>\n");
}

}  // namespace
}  // namespace opsmith::test
