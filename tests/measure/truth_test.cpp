#include <cmath>

#include "measure/truth/truth_maker.h"
#include "measure/truth_fixture.h"
#include "op/elements.h"

namespace opsmith::test {
namespace {

class MakingTruth : public FolderTest {
 protected:
  MakingTruth() { setenv("OPSMITH_CACHE", path("cache").c_str(), 1); }
  ~MakingTruth() override { unsetenv("OPSMITH_CACHE"); }

  static Truth truth_of(const Operator& op, const Trial& trial, Direction direction = Direction::forward,
                        const std::string& seed = "seed") {
    const auto reference = make_reference(op);
    const auto programs = reference->build(direction, SandboxKind::bubblewrap, 1);
    Oracle oracle(op, *programs);
    return make_truth(op, *reference, direction, trial, Random({seed}), oracle);
  }

  static double input_of(const Truth& truth, size_t tensor, size_t index) {
    return load_element(truth.trial().id.dtype, truth.input(tensor), index);
  }
};

TEST_F(MakingTruth, IsTheReferenceInDoublePrecisionOnInputsThatFollowTheSeed) {
  // In fp32 the sum would lose x.
  const Operator op = matrix_operator("a.y[i] = (a.x[i] + 1e6f) - 1e6f");
  const Trial trial = matrix_trial(op, 8, 512);
  const Truth truth = truth_of(op, trial);
  for (size_t i = 0; i < trial.tensors.tensors[0].count; ++i)
    ASSERT_NEAR(truth.expected_reals(1)[i], input_of(truth, 0, i), 1e-9);
  EXPECT_NEAR(truth.yardstick(1).scale, 1, 0.05);
  EXPECT_GT(truth.yardstick(1).errors.mean, 1e-3);
  EXPECT_TRUE(std::isinf(truth.row_units(1)[0])) << "a row in which terms cancel is not judged by itself";
  EXPECT_EQ(input_of(truth_of(op, trial), 0, 9), input_of(truth, 0, 9));
  EXPECT_NE(input_of(truth_of(op, trial, Direction::forward, "other"), 0, 9), input_of(truth, 0, 9));
}

TEST_F(MakingTruth, WeakensAProfileThatOverflowsAndRoundsTheYardstickToTheDtype) {
  const Operator op = matrix_operator("a.y[i] = a.x[i] * a.x[i]", "dtypes: [fp16]\n");
  const Trial trial = matrix_trial(op, 8, 512, Direction::forward, {.name = "large", .scale = 100});
  const Truth truth = truth_of(op, trial);
  EXPECT_LT(std::ranges::max(truth.expected_reals(1)), 65504 / 2);
  EXPECT_GT(std::ranges::max(truth.expected_reals(1)), 1000) << "and no further than it must";
  EXPECT_GT(truth.yardstick(1).errors.max, 0x1p-13);
  EXPECT_LT(truth.yardstick(1).errors.max, 0x1p-11);
}

TEST_F(MakingTruth, DifferentiatesTheReferenceAndChecksThatByFiniteDifferences) {
  const std::string backward = "backward: {wrt: [x]}\n";
  const Operator op = matrix_operator("a.y[i] = a.x[i] * a.x[i]", backward);
  const Trial trial = matrix_trial(op, 8, 64, Direction::gradient);
  const Truth truth = truth_of(op, trial, Direction::gradient);
  const std::vector<TensorLayout>& tensors = trial.tensors.tensors;
  ASSERT_EQ(tensors.size(), 3U) << "x, the gradient of y, and that of x";
  for (size_t i = 0; i < tensors[0].count; ++i)
    ASSERT_FLOAT_EQ(truth.expected_reals(2)[i], static_cast<float>(2 * input_of(truth, 0, i) * input_of(truth, 1, i)));
  EXPECT_THAT(truth.header().derivative_error, ::testing::AllOf(::testing::Ge(0), ::testing::Lt(1e-5)));

  const Operator cast = matrix_operator("a.y[i] = a.x[i] * static_cast<double>(a.x[i])", backward);
  const Trial same = matrix_trial(cast, 8, 64, Direction::gradient);
  EXPECT_GT(truth_of(cast, same, Direction::gradient).header().derivative_error, 1e-3);
}

}  // namespace
}  // namespace opsmith::test
