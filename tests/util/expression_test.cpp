#include "util/data/expression.h"

#include "support/testing.h"

namespace opsmith::test {
namespace {

Value sample_value(const std::string& name) { return name == "handoff.status" ? Value("done") : Value(7); }
Value evaluated(const std::string& text) { return Expression(text, {"op.yaml", 3}).evaluate(sample_value); }

TEST(Expression, FollowsTheUsualPrecedence) {
  EXPECT_EQ(evaluated("1 + 2 * n"), Value(15));
  EXPECT_EQ(evaluated("n - 2 - 1"), Value(4));
  EXPECT_EQ(evaluated("n > 3 ? min(n, 5, 6) : 0"), Value(5));
  EXPECT_EQ(evaluated("not n == 7 or handoff.status != 'done'"), Value(false));
}

TEST(Expression, DividesAsPythonDoes) {
  EXPECT_EQ(evaluated("n / 2"), Value(3.5));
  EXPECT_EQ(evaluated("-n // 2"), Value(-4));
  EXPECT_EQ(evaluated("-n % 3"), Value(2));
  EXPECT_EQ(evaluated("1e-5 * 2"), Value(2e-5));
}

TEST(Expression, OnlyEvaluatesTheBranchTaken) {
  EXPECT_EQ(evaluated("n == 7 ? 1 : 1 // 0"), Value(1));
  EXPECT_EQ(evaluated("false and 1 // 0"), Value(false));
}

TEST(Expression, ErrorsNameThePlaceAndTheCause) {
  EXPECT_EQ(input_error([] { evaluated("n *"); }), "op.yaml:3: in 'n *': expected a number or a name at the end");
  EXPECT_THAT(input_error([] { evaluated("n // 0"); }), HasSubstr("division by zero"));
  EXPECT_THAT(input_error([] { evaluated("1 < n < 9"); }), HasSubstr("expected an operator at '< 9'"));
  EXPECT_THAT(input_error([] { evaluated("mix(1, 2)"); }), HasSubstr("did you mean"));
  EXPECT_THAT(input_error([] { evaluated(std::string(5000, '(')); }), HasSubstr("limit of 1000"));
}

TEST(Expression, TypesAreCheckedInBranchesNotTaken) {
  const auto check = [](const std::string& text) {
    return Expression(text, {}).check_types(sample_value, [](auto&, auto&) {});
  };
  EXPECT_EQ(check("handoff.status == 'x' and n > 1"), Value::Type::boolean);
  EXPECT_THAT(input_error([&] { check("true or handoff.status > 1"); }), HasSubstr("text can only be compared"));
}

}  // namespace
}  // namespace opsmith::test
