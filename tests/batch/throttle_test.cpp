#include "batch/run/throttle.h"

#include <future>

#include "remote/ssh_server.h"
#include "support/testing.h"

namespace opsmith::test {
namespace {

using namespace std::chrono_literals;

const AgentChoice& some_agent() {
  static const AgentChoice agent{"service", {}};
  return agent;
}

std::future<void> start_waiting(Pacer& pacer) {
  return std::async(std::launch::async, [&pacer] { pacer.wait_to_try(); });
}

bool still_waits(const std::future<void>& waiting) { return waiting.wait_for(100ms) == std::future_status::timeout; }

TEST(Throttle, TurnsUnderWayHaveTheirDollarsSetAside) {
  batch::Throttle throttle({.dollars = 10, .spent = 3, .dollars_a_turn = 4});
  auto first = throttle.pacer("a", 0, some_agent());
  auto second = throttle.pacer("b", 0, some_agent());
  const auto third = throttle.pacer("c", 0, some_agent());
  first->wait_to_try();
  second->wait_to_try();
  auto waiting = start_waiting(*third);
  EXPECT_TRUE(still_waits(waiting));
  first->wait_to_try();  // a retry needs no more
  first->note_usage({.dollars = 1});
  first->note_finished();
  first.reset();
  waiting.get();
  second->note_usage({.dollars = 2});
  EXPECT_EQ(throttle.why_spent(), "");
  second->note_usage({.dollars = 6});
  EXPECT_THAT([&] { throttle.pacer("d", 0, some_agent())->wait_to_try(); },
              ::testing::ThrowsMessage<SurroundingsError>(HasSubstr("budget in dollars is spent")));
}

TEST(Throttle, TheLastDollarsGoToTheHighestPriority) {
  batch::Throttle throttle({.dollars = 1});
  auto first = throttle.pacer("a", 0, some_agent());
  first->wait_to_try();
  const auto low = throttle.pacer("low", 0, some_agent());
  auto high = throttle.pacer("high", 5, some_agent());
  auto low_waits = start_waiting(*low);
  auto high_waits = start_waiting(*high);
  EXPECT_TRUE(eventually([&] { return throttle.queue_length() == 2; }));
  first.reset();
  high_waits.get();
  high->note_usage({.dollars = 1});
  high.reset();
  EXPECT_THROW(low_waits.get(), SurroundingsError);
}

TEST(Throttle, AllJobsKeepOneRate) {
  const Stopwatch clock;
  batch::Throttle throttle({.turns_per_minute = 1200});
  std::vector<std::future<void>> turns;
  turns.reserve(6);
  for (int i = 0; i < 6; ++i)
    turns.push_back(
        std::async(std::launch::async, [&, i] { throttle.pacer(std::to_string(i), 0, some_agent())->wait_to_try(); }));
  turns.clear();
  EXPECT_GE(clock.seconds(), 5 * 0.05);
}

TEST(Throttle, OneRateLimitHoldsBackEveryJobOfThatBackendOnly) {
  batch::Throttle throttle({});
  throttle.pacer("a", 0, {"other", {}})->note_unavailable(3600);
  const Stopwatch clock;
  throttle.pacer("c", 0, some_agent())->note_unavailable(0.3);
  throttle.pacer("d", 0, some_agent())->wait_to_try();
  EXPECT_GE(clock.seconds(), 0.3);
}

TEST(Throttle, AnAgentThatFailedThreeJobsInARowIsNotTriedAgain) {
  batch::Throttle throttle({});
  const auto give_up = [&](const Strings& jobs) {
    for (const std::string& job : jobs) throttle.pacer(job, 0, some_agent())->note_given_up("the key is bad");
  };
  give_up({"a", "b"});
  throttle.pacer("c", 0, some_agent())->note_finished();
  give_up({"d", "d", "d", "e"});
  throttle.pacer("f", 0, some_agent())->wait_to_try();
  give_up({"f"});
  EXPECT_THROW(throttle.pacer("g", 0, some_agent())->wait_to_try(), SurroundingsError);
  throttle.pacer("h", 0, {"service", {{"model", "another"}}})->wait_to_try();
}

}  // namespace
}  // namespace opsmith::test
