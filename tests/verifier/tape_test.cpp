#include "oracle/tape.h"

#include "support/testing.h"

namespace opsmith::test {
namespace {

using DoubleTape = oracle::Tape<double>;

/// The gradient of a recurrence that reaches back over many windows, with every tenth step an output.
std::vector<double> recurrence_gradient(DoubleTape& tape, uint64_t leaves, int steps) {
  tape.start(leaves);
  std::vector<DoubleTape::Id> history{1};
  for (int step = 1; step < steps; ++step) {
    const DoubleTape::Id mixed = tape.record(history.back(), 0.5, history[step / 3], 0.25);
    history.push_back(tape.record(mixed, 1, 1 + step % leaves, 0.125));
  }
  tape.end_forward();
  std::vector<DoubleTape::Seed> seeds;
  for (int step = 0; step < steps; step += 10) seeds.push_back({history[step], 1.0 + step % 7});
  tape.propagate(seeds);
  std::vector<double> gradient;
  for (uint64_t leaf = 1; leaf <= leaves; ++leaf) gradient.push_back(tape.adjoint_of_leaf(leaf).value);
  return gradient;
}

TEST(Tape, CheckpointsGiveTheGradientOfOneLongTape) {
  DoubleTape whole(1 << 16);
  DoubleTape windowed(1024);
  const std::vector<double> expected = recurrence_gradient(whole, 5, 6000);
  EXPECT_GT(expected[0], 1);
  EXPECT_THAT(recurrence_gradient(windowed, 5, 6000), ::testing::Pointwise(::testing::DoubleNear(1e-9), expected));
}

TEST(Tape, TermsThatCancelKeepTheirSize) {
  DoubleTape tape(1024);
  tape.start(1);
  std::vector<DoubleTape::Seed> seeds{{tape.record(1, 1, 1, -1), 3}};  // x - x, as at a softmax's maximum
  tape.end_forward();
  tape.propagate(seeds);
  EXPECT_EQ(tape.adjoint_of_leaf(1).value, 0);
  EXPECT_EQ(tape.adjoint_of_leaf(1).squares, 18);
}

TEST(Tape, ALargerComputationLeavesNothingBehind) {
  DoubleTape fresh(1024);
  DoubleTape used(1024);
  recurrence_gradient(used, 3000, 4000);
  EXPECT_EQ(recurrence_gradient(used, 5, 900), recurrence_gradient(fresh, 5, 900));
}

}  // namespace
}  // namespace opsmith::test
