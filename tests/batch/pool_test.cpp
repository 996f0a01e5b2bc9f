#include <fmt/core.h>
#include <sys/stat.h>

#include <atomic>
#include <future>
#include <semaphore>
#include <set>
#include <thread>

#include "batch/batch_fixture.h"
#include "batch/plan/lane_pool.h"
#include "measure/cache/lease.h"
#include "review/machine_checks.h"

namespace opsmith::test {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::ThrowsMessage;

/// Lanes that exist only as a function of the test's. Requests are told apart by their seeds, and a probe has none.
class PoolTest : public ::testing::Test {
 protected:
  using Behaviour = std::function<void(const std::string& lane, const std::string& seed)>;

  /// A lane's hardware is the first letter of its host.
  batch::LanePool& pool(const Strings& hosts, const Behaviour& behave, batch::LanePool::Settings settings = {}) {
    Strings lanes;
    for (const std::string& host : hosts) lanes.push_back("ssh://" + host);
    settings.measure = [behave](const std::string& lane, const Request& request) {
      const std::string host = lane.substr(lane.rfind('/') + 1);
      behave(host, request.seed);
      return Evidence{
          .depth = request.depth, .provenance = {.device = host.substr(0, 1)}, .timings = {{}}, .lane = host};
    };
    return pool_.emplace(lanes, settings);
  }

  std::string measure(const std::string& seed, const std::string& hardware = "") {
    return *pool_->measure({.op = review::sample_operator(), .target = "any", .seed = seed, .threads = 1}, hardware)
                .lane;
  }
  std::future<std::string> ask(const std::string& seed) {
    return std::async(std::launch::async, [this, seed] { return measure(seed); });
  }

  std::optional<batch::LanePool> pool_;
};

TEST_F(PoolTest, RequestsSpreadOverTheLanesAndThenWaitInOrder) {
  std::mutex mutex;
  Strings served;
  std::map<std::string, int> load;
  std::counting_semaphore<> may_end(0);
  const auto count = [&] {
    const std::scoped_lock held(mutex);
    return served.size();
  };
  pool({"a1", "a2"}, [&](const std::string& lane, const std::string& seed) {
    {
      const std::scoped_lock held(mutex);
      served.push_back(seed);
      ++load[lane];
    }
    may_end.acquire();
  });
  std::vector<std::future<std::string>> asked;
  for (size_t i = 1; i <= 12; ++i) {
    asked.push_back(ask(std::to_string(i)));
    EXPECT_TRUE(eventually([&] { return count() + pool_->queue_length() == i; }));
  }
  EXPECT_EQ(load, (std::map<std::string, int>{{"a1", 4}, {"a2", 4}}));
  for (size_t i = 9; i <= 12; ++i) {
    may_end.release();
    EXPECT_TRUE(eventually([&] { return count() == i; }));
  }
  may_end.release(8);
  asked.clear();
  EXPECT_THAT(Strings(served.begin() + 8, served.end()), ElementsAre("9", "10", "11", "12"));
}

TEST_F(PoolTest, AFaultyLaneIsParkedAndItsWorkMoves) {
  int tries = 0;
  pool({"a1", "a2"}, [&](const std::string& lane, const std::string& /*seed*/) {
    if (lane == "a1" && ++tries > 0) throw SurroundingsError("no route");
  });
  EXPECT_THAT((Strings{measure("x"), measure("y"), measure("z")}), Each("a2"));
  EXPECT_EQ(tries, 2);  // the request and the probe
  EXPECT_EQ(pool_->rows()[0].parked, "no route");
  EXPECT_EQ(pool_->rows()[1].measurements, 3);
}

TEST_F(PoolTest, ALaneThatOnlyPassesItsProbeIsParkedOnceTwoRequestsWorkedElsewhere) {
  pool({"a1", "a2"}, [](const std::string& lane, const std::string& seed) {
    if (lane == "a1" && !seed.empty()) throw SurroundingsError("the device hangs");
  });
  EXPECT_EQ(measure("x"), "a2");
  EXPECT_EQ(pool_->rows()[0].parked, "");
  EXPECT_EQ(measure("y"), "a2");
  EXPECT_EQ(pool_->rows()[0].parked, "the device hangs");
}

TEST_F(PoolTest, AnOperatorsOwnFaultParksNothing) {
  for (const Strings& hosts : {Strings{"a1"}, Strings{"a1", "a2", "a3", "a4"}}) {
    int tries = 0;
    pool(hosts, [&](const std::string& /*lane*/, const std::string& seed) {
      if (seed == "needy" && ++tries > 0) throw SurroundingsError("PyTorch is missing");
    });
    for (int i = 0; i < 3; ++i)
      EXPECT_THAT([&] { measure("needy"); }, ThrowsMessage<SurroundingsError>("PyTorch is missing"));
    EXPECT_EQ(tries, hosts.size() == 1 ? 6 : 9);
    EXPECT_EQ(measure("plain"), "a1");
  }
}

TEST_F(PoolTest, TimesComeOnlyFromLikeHardware) {
  std::set<std::string> down;
  int tries_on_a = 0;
  pool({"a1", "b1", "b2"}, [&](const std::string& lane, const std::string& /*seed*/) {
    tries_on_a += lane == "a1" ? 1 : 0;
    if (down.contains(lane)) throw SurroundingsError("down");
  });
  EXPECT_EQ(measure("x", "b"), "b1");
  down.insert("b1");
  EXPECT_EQ(measure("x", "b"), "b2");
  EXPECT_EQ(tries_on_a, 1);
  EXPECT_THROW(measure("x", "c"), batch::NoLikeHardware);
  down.insert("b2");
  EXPECT_THAT([&] { measure("x", "b"); }, ThrowsMessage<SurroundingsError>(HasSubstr("ssh://b2 is parked: down")));
  EXPECT_EQ(measure("x"), "a1");
}

TEST_F(PoolTest, APatientPoolWaitsOnlyForALaneThatHasWorked) {
  std::atomic<bool> is_down = true;
  const Behaviour behave = [&](const std::string& /*lane*/, const std::string& /*seed*/) {
    if (is_down) throw SurroundingsError("rebooting");
  };
  pool({"a1"}, behave, {.patient = true});
  EXPECT_THROW(measure("x"), SurroundingsError);

  is_down = false;
  pool({"a1"}, behave, {.patient = true, .first_park_seconds = 0.05});
  measure("x");
  is_down = true;
  auto asked = ask("y");
  EXPECT_TRUE(eventually([&] { return !pool_->rows()[0].parked.empty(); }));
  is_down = false;
  EXPECT_EQ(asked.get(), "a1");
  EXPECT_EQ(pool_->rows()[0].parked, "");
}

using LeaseOrder = FolderTest;

/// Each lease opens the lock files anew, so threads contend exactly as processes do.
TEST_F(LeaseOrder, BuildsWaitForATimingAndNobodyOvertakes) {
  setenv("OPSMITH_CACHE", path().c_str(), 1);
  std::optional<Lease> first(std::in_place, Lease::Use::work);
  const auto blocked = [] {
    Strings patterns;
    for (const char* name : {"lane", "turnstile"}) {
      struct stat info{};
      stat(lease_file(name).c_str(), &info);
      patterns.push_back(fmt::format("*-> FLOCK*:{} *", info.st_ino));
    }
    return std::ranges::count_if(split(read_file("/proc/locks"), '\n'),
                                 [&](const std::string& line) { return matches_any(patterns, line); });
  };
  std::mutex mutex;
  std::vector<int> order;
  {
    std::vector<std::jthread> waiters;
    for (int i = 1; i <= 6; ++i) {
      waiters.emplace_back([&, i] {
        const Lease lease(i % 2 == 1 ? Lease::Use::timing : Lease::Use::work);
        const std::scoped_lock held(mutex);
        order.push_back(i);
      });
      EXPECT_TRUE(eventually([&] { return blocked() == i; }));
    }
    first.reset();
  }
  EXPECT_THAT(order, ElementsAre(1, 2, 3, 4, 5, 6));
  EXPECT_EQ(fs::status(lease_file("lane")).permissions(), fs::perms(0666));  // other users can take their turn
  unsetenv("OPSMITH_CACHE");
}

}  // namespace
}  // namespace opsmith::test
