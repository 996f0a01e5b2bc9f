#include "measure/session/device_clock.h"

#include "evidence/verification.h"
#include "support/testing.h"

namespace opsmith::test {
namespace {

constexpr double microsecond = 1e-6;

ClockReading reading_in_us(double host, double events) { return {host * microsecond, events * microsecond}; }

double charged_us(double host, double events) {
  const DeviceClock clock({reading_in_us(900, 2), reading_in_us(200, 40), reading_in_us(220, 3)});
  return DeviceClock::charged_seconds(clock.net(reading_in_us(host, events)), 1) / microsecond;
}

TEST(DeviceClock, TheEventsCountLessThoseOfATypicalEmptyCall) {
  EXPECT_NEAR(charged_us(260, 8), 5, 1e-6);
  EXPECT_GT(charged_us(200, 2), 0);
}

TEST(DeviceClock, WhatTheEventsMissIsChargedByTheHost) { EXPECT_NEAR(charged_us(2200, 8), 1900, 1e-6); }

TEST(DeviceClock, AQuickAnswerToTheHostHidesNothingFromTheEvents) { EXPECT_NEAR(charged_us(200, 503), 500, 1e-6); }

TEST(DeviceClock, EachCallOfASampleHasItsAllowance) {
  EXPECT_NEAR(DeviceClock::charged_seconds(reading_in_us(16 * 60, 80), 16) / microsecond, 80, 1e-6);
}

TEST(DeviceClock, AVerdictSaysWhichClockCounts) {
  const auto words = [](double us, double launch_us) {
    const PerformanceCase timed{.name = "n=1", .us = us, .event_us = 5, .launch_us = launch_us};
    return describe(Verification{.performance = PerformanceReport{.cases = {timed}}});
  };
  EXPECT_THAT(words(5, 4), HasSubstr("the time is the device's, and launching takes the host 4"));
  EXPECT_THAT(words(5, 30), HasSubstr("a loop of such calls would wait"));
  EXPECT_THAT(words(900, 1000), HasSubstr("so the time is the host's"));
}

}  // namespace
}  // namespace opsmith::test
