#include "measure/session/cold_start.h"

#include <gtest/gtest.h>

namespace opsmith::test {
namespace {

TEST(ColdStart, AnHonestKernelGetsTheTimeOfItsLoop) { EXPECT_EQ(without_cold_start(150, 100, 60), 100); }

TEST(ColdStart, AKernelThatSkipsItsWorkInTheLoopGainsNothing) { EXPECT_EQ(without_cold_start(150, 1, 60), 150); }

TEST(ColdStart, OneThatSkipsAPartGainsAtMostTheAllowance) {
  EXPECT_EQ(without_cold_start(150, 40, 60), 90);
  EXPECT_EQ(without_cold_start(20, 4, 60), 10);
}

TEST(ColdStart, ALoopThatWasHeldUpCostsNothing) { EXPECT_EQ(without_cold_start(150, 4000, 60), 150); }

TEST(ColdStart, ALongCallIsNotRepeated) {
  const double allowance = cold_start_allowance(25e-6, 50e-6, true);
  EXPECT_TRUE(is_cold_start_felt(150e-6, allowance));
  EXPECT_FALSE(is_cold_start_felt(10e-3, allowance));
}

}  // namespace
}  // namespace opsmith::test
