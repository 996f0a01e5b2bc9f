#include "agent/support/watchdog.h"

#include "agent/turn/check_meter.h"
#include "fixture.h"

namespace opsmith::test {
namespace {

using ::testing::Optional;

/// A turn whose time passes only when the test says so.
class Watching : public FolderTest {
 protected:
  Watchdog watchdog_with(const TurnLimits& limits) {
    const Turn turn{.scratch = path(), .limits = limits, .seconds_in_checks = [this] { return meter.seconds(); }};
    return Watchdog(turn, [this, start = now] { return now - start; });
  }

  void check_for(double seconds, const std::function<void()>& at_its_end = [] {}) {
    const auto slow_check = [&](const FileTree& /*kernel*/) {
      now += seconds;
      at_its_end();
      return Verification{};
    };
    meter.run(slow_check, {});
  }

  double now = 0;
  CheckMeter meter{1000, [this] { return now; }};
};

TEST_F(Watching, NoLimitCountsTheTimeOfACheck) {
  const std::map<std::string, TurnLimits> limits{{"(-B timeout)", {.wall = 10}},
                                                 {"(-B progress_timeout)", {.progress = 10}}};
  for (const auto& [name, limit] : limits) {
    Watchdog watchdog = watchdog_with(limit);
    now += 9;
    check_for(400, [&] { EXPECT_EQ(watchdog.overdue(), std::nullopt); });
    EXPECT_EQ(watchdog.overdue(), std::nullopt);
    now += 1;
    EXPECT_THAT(watchdog.overdue(), Optional(HasSubstr(name)));
  }
}

TEST_F(Watching, SilenceStartsAgainAfterACheck) {
  Watchdog watchdog = watchdog_with({.idle = 10});
  now += 9;
  check_for(400);
  EXPECT_EQ(watchdog.overdue(), std::nullopt);
  now += 9;
  EXPECT_EQ(watchdog.overdue(), std::nullopt);
  now += 1;
  EXPECT_THAT(watchdog.overdue(), Optional(HasSubstr("(-B idle_timeout)")));
}

TEST_F(Watching, TheRunsDeadlineCountsAllTime) {
  Watchdog watchdog = watchdog_with({.wall = 50, .deadline = 100});
  check_for(70);
  EXPECT_EQ(watchdog.seconds_left(), 30);
  check_for(30, [&] { EXPECT_THAT(watchdog.overdue(), Optional(HasSubstr("budget of hours"))); });
}

TEST_F(Watching, ACheckThatHasBegunIsServedAndTheNextIsRefused) {
  Watchdog watchdog = watchdog_with({.wall = 10});
  check_for(999);
  check_for(5000);
  EXPECT_THAT(input_error([&] { check_for(1); }), HasSubstr("16 min 40 s of checks (-B max_check_time)"));
  EXPECT_EQ(watchdog.overdue(), std::nullopt);
  now += 10;
  EXPECT_THAT(watchdog.overdue(), Optional(HasSubstr("(-B timeout)")));
}

TEST_F(Watching, ChecksThatOverlapCountOnceAndOneThatThrowsStopsCounting) {
  check_for(10, [&] { check_for(5); });
  EXPECT_EQ(meter.seconds(), 15);
  EXPECT_THROW(check_for(1, [] { throw SurroundingsError("no lane"); }), SurroundingsError);
  now += 100;
  EXPECT_EQ(meter.seconds(), 16);
}

using QueuedChecks = AgentTest;

TEST_F(QueuedChecks, AProgramOutlastsAllItsLimitsInTheQueue) {
  TurnRequest turn = script("opsmith check; printf answered > kernel/kernel.cpp",
                            {{"timeout", "3"}, {"idle_timeout", "3"}, {"progress_timeout", "3"}});
  turn.check = behind_a_queue(turn.check, 3.5);
  const TurnResult result = take_turn(turn);
  EXPECT_EQ(result.envelope.outcome, Outcome::finished) << result.envelope.text;
  EXPECT_EQ(result.kernel, (FileTree{{"kernel.cpp", "answered"}}));
}

TEST_F(QueuedChecks, AProgramThatChecksWithoutEndIsRefusedAndThenEnded) {
  TurnRequest turn = script("while :; do opsmith check; done", {{"timeout", "3"}, {"max_check_time", "0.1"}});
  turn.check = behind_a_queue(turn.check, 0.2);
  EXPECT_THAT(take_turn(turn).envelope.text, HasSubstr("(-B timeout)"));
  EXPECT_EQ(checks(), 1);
  EXPECT_THAT(read_file(turn.folder / "stream.log"), HasSubstr("(-B max_check_time)"));
}

}  // namespace
}  // namespace opsmith::test
