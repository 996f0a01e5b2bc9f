#include "measure/truth/compare.h"

#include <cmath>
#include <cstring>
#include <limits>

#include "measure/truth_fixture.h"

namespace opsmith::test {
namespace {

using ::testing::ElementsAre;
using ::testing::Field;

/// A truth that is 1 everywhere with a scale of 1, so that an error is half the difference.
class Comparing : public ::testing::Test {
 protected:
  static constexpr int rows = 6;
  static constexpr int cols = 5000;  // neither whole stretches nor whole vectors
  static constexpr size_t y = 1;
  static constexpr uint8_t poison = 0x7B;

  Comparing() {
    std::ranges::fill(truth.expected_reals(y), 1.0F);
    std::ranges::fill(truth.row_units(y), 1.0F);
    truth.yardstick(y) = {.errors = {1e-7, 1e-6}, .scale = 1};
  }

  float& at(size_t row, size_t col) { return got[row * cols + col]; }
  OutputEvidence compared() const {
    return compare_output(truth, y, {reinterpret_cast<const std::byte*>(got.data()), 0, poison});
  }
  static auto is_at(int64_t row, int64_t col) { return Field(&WrongValue::index, ElementsAre(row, col)); }

  const Operator op = matrix_operator("a.y[i] = 1");
  const Trial trial = matrix_trial(op, rows, cols);
  Truth truth{trial, Mapping::resizing(memory_file("").get(), Truth::file_size(trial))};
  std::vector<float> got = std::vector<float>(size_t{rows} * cols, 1.0F);
};

TEST_F(Comparing, AnExactResultHasNoErrorAndNothingToShow) {
  const OutputEvidence seen = compared();
  EXPECT_EQ(seen.values, rows * cols);
  EXPECT_EQ(seen.kernel.max, 0);
  EXPECT_EQ(seen.yardstick.max, 1e-6);
  EXPECT_TRUE(seen.worst.empty());
  EXPECT_FALSE(seen.is_far_off());
}

TEST_F(Comparing, FindsTheWorstValuesWhereverTheyLie) {
  at(0, 0) = 1.125F;
  at(1, 2047) = 1.25F;
  at(1, 2048) = 3;
  at(3, 10) = 1.0625F;
  at(4, 4999) = 1.5F;
  at(5, 4999) = 2;
  const OutputEvidence seen = compared();
  EXPECT_EQ(seen.kernel.max, 1);
  EXPECT_NEAR(seen.kernel.mean * rows * cols, (0.125 + 0.25 + 2 + 0.0625 + 0.5 + 1) / 2, 1e-5);
  EXPECT_THAT(seen.worst, ElementsAre(is_at(1, 2048), is_at(5, 4999), is_at(4, 4999), is_at(1, 2047)));
  EXPECT_EQ(seen.worst[0].got, "3");
  EXPECT_EQ(seen.worst[0].expected, "1");
}

TEST_F(Comparing, RecordsAnErrorThatTodaysRuleAcceptsSoThatAStricterOneCanShowIt) {
  at(2, 3) = 1.00001F;
  EXPECT_THAT(compared().worst, ElementsAre(is_at(2, 3)));
}

TEST_F(Comparing, MeasuresEachRowInItsOwnUnit) {
  truth.row_units(y)[2] = 0x1p-20F;
  at(0, 0) = 1.5F;
  at(2, 7) = 1 + 0x1p-10F;
  const OutputEvidence seen = compared();
  EXPECT_EQ(seen.row_error, 1024);
  EXPECT_THAT(*seen.worst_in_rows, ElementsAre(is_at(2, 7)));
}

TEST_F(Comparing, CountsPoisonAndNonFiniteValuesApart) {
  std::memset(&at(5, 4997), poison, 3 * sizeof(float));
  at(0, 1) = std::nanf("");
  at(0, 2) = truth.expected_reals(y)[2] = std::numeric_limits<float>::infinity();
  at(0, 3) = truth.expected_reals(y)[3] = std::nanf("");
  const OutputEvidence seen = compared();
  EXPECT_EQ(seen.unwritten, 3);
  EXPECT_EQ(seen.nonfinite_mismatches, 1);
  EXPECT_TRUE(seen.is_far_off());
}

TEST_F(Comparing, TwoResultsAreRecordedByTheWorseOfEachFigure) {
  std::ranges::fill(got, 1.25F);
  const OutputEvidence biased = compared();
  std::ranges::fill(got, 1.0F);
  at(1, 1) = 2;
  const OutputEvidence spiked = compared();
  for (const OutputEvidence& both : {worst_of(biased, spiked), worst_of(spiked, biased)}) {
    EXPECT_EQ(both.kernel.mean, 0.125);
    EXPECT_EQ(both.kernel.max, 0.5);
    EXPECT_THAT(both.worst, ElementsAre(is_at(1, 1)));
  }
}

TEST(ComparingIndices, ATieMayBeBrokenEitherWayButNoIndexRepeats) {
  const Operator op =
      matrix_operator("a.y[i] = 0", "", "{shape: [rows, cols], dtype: int32, index_of: {input: x, axis: -1}}");
  const Trial trial = matrix_trial(op, 1, 3);
  const Truth truth(trial, Mapping::resizing(memory_file("").get(), Truth::file_size(trial)));
  const std::array<float, 3> values{5, 5, 1};
  const std::array<int32_t, 3> sorted{0, 1, 2};
  std::memcpy(truth.input(0), values.data(), sizeof values);
  std::memcpy(truth.expected(1), sorted.data(), sizeof sorted);
  const auto faults_of = [&](std::array<int32_t, 3> got) {
    const OutputEvidence seen = compare_output(truth, 1, {reinterpret_cast<const std::byte*>(got.data())});
    return std::pair(seen.integer_mismatches, seen.invalid_indices);
  };
  EXPECT_THAT(faults_of({1, 0, 2}), ::testing::Pair(0, 0));
  EXPECT_THAT(faults_of({2, 1, 0}), ::testing::Pair(2, 0));
  EXPECT_THAT(faults_of({0, 0, 3}), ::testing::Pair(0, 2));
}

}  // namespace
}  // namespace opsmith::test
