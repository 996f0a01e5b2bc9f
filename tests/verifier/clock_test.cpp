// What the clock may and may not depend on. How close it comes to a plain loop is for tools/benchmarks/clock.py.

#include "util/base/parallel.h"
#include "verifier/verifier_fixture.h"

namespace opsmith::test {
namespace {

using Clock = VerifierTest;

TEST_F(Clock, AFinalVerdictTimesInputsThatNoEarlierVerdictShowed) {
  const std::string op = elementwise_op("a.y[i] = 2 * a.x[i]");
  // Works until the timed rounds, and there tells its first input, as an agent that wants to learn them would.
  const std::string tells = write("tells.cpp", R"(#include <cstdio>
#include <cstdlib>
#include "op.h"
extern "C" void kernel(const op::Args& a) {
  static int listed_calls;
  if (a.n == 4096 && ++listed_calls == 100) {
    std::fprintf(stderr, "saw %a!", a.x[0]);
    std::abort();
  }
  for (int64_t i = 0; i < a.n; ++i) a.y[i] = 2 * a.x[i];
})");
  const auto told = [&] {
    const std::string detail = evidence().fault.value().detail;
    return detail.substr(detail.find("saw "));
  };
  EXPECT_FALSE(verify(op, tells, {"--quick"}).reveals_held_back);
  const std::string in_quick_verdict = told();
  const std::string quick_trial = evidence().fault.value().trial.value().describe();

  EXPECT_TRUE(verify(op, tells).reveals_held_back);
  ASSERT_EQ(evidence().fault.value().trial.value().describe(), quick_trial);
  EXPECT_NE(told(), in_quick_verdict);
}

TEST_F(Clock, MoreThreadsThanCoresAreNotTakenSilently) {
  const std::string too_many = std::to_string(usable_cores().size() + 1);
  const CliResult result =
      opsmith({"verify", elementwise_op("a.y[i] = 2 * a.x[i]"), "--kernel", elementwise_kernel("a.y[i] = 2 * a.x[i]"),
               "--quick", "--hw", "H100", "--threads", too_many});
  EXPECT_EQ(result.exit, 0) << result;
  EXPECT_THAT(result.err, HasSubstr(too_many + " threads were asked for"));
}

}  // namespace
}  // namespace opsmith::test
