#include "measure/cache/lease.h"

#include <future>

#include "measure/cache/cache.h"
#include "support/testing.h"
#include "util/base/interrupt.h"

namespace opsmith::test {
namespace {

class Sharing : public FolderTest {
 protected:
  Sharing() { setenv("OPSMITH_CACHE", path("cache").c_str(), 1); }
  ~Sharing() override { unsetenv("OPSMITH_CACHE"); }

  static void await(const std::function<bool()>& holds) {
    for (int tries = 0; tries < 6000 && !holds(); ++tries) interruptible_sleep(0.01);
    ASSERT_TRUE(holds());
  }
};

TEST_F(Sharing, ATimingPausesWorkThatWouldNeverEndAndThePauseIsNoTimeOut) {
  const Command endless{.argv = {"/bin/sh", "-c", "echo $$ > pid.new; mv pid.new pid; until [ -e end ]; do :; done"},
                        .environment = {{"PATH", "/usr/bin:/bin"}},
                        .directory = path()};
  auto work = std::async(std::launch::async, [&] { return run_giving_way(endless, {.timeout_seconds = 3}); });
  await([&] { return fs::exists(path("pid")); });
  const fs::path status = fs::path("/proc") / trim(read_file(path("pid"))) / "status";
  {
    const Lease timing(Lease::Use::timing);
    await([&] { return read_file(status).contains("(stopped)"); });
    write("end", "");
    EXPECT_EQ(work.wait_for(std::chrono::milliseconds(3500)), std::future_status::timeout);
  }
  EXPECT_TRUE(work.get().ok());
}

TEST_F(Sharing, AVerdictThatWaitsIsToldWhatFor) {
  const Command verify = opsmith_command({"verify", source_path("examples/gelu"), "--kernel", write("k.cpp", "")},
                                         {{"OPSMITH_CACHE", path("cache")}});
  const Lease timing(Lease::Use::timing, {}, "timing softmax");
  Command logged = verify;
  const Fd log = memory_file("");
  logged.fds[2] = log.get();
  const Process waiting(logged);
  await([&] {
    const std::string said = read_file("/proc/self/fd/" + std::to_string(log.get()));
    return said.contains("waiting for the lane: another job is timing softmax");
  });
}

TEST_F(Sharing, MakingOneEntryOfTheCacheHoldsUpNoOther) {
  std::vector<Fd> held;
  held.reserve(600);
  for (int i = 0; i < 600; ++i) held.push_back(CacheEntry("truth", {std::to_string(i)}).lock());
  auto same = std::async(std::launch::async, [] { return CacheEntry("truth", {"7"}).lock(); });
  EXPECT_EQ(same.wait_for(std::chrono::milliseconds(100)), std::future_status::timeout);
  held.clear();
  EXPECT_TRUE(same.get());
}

}  // namespace
}  // namespace opsmith::test
