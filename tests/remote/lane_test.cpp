#include "measure/lane/lane.h"

#include "measure/cache/lease.h"
#include "measure/lane/link.h"
#include "remote/port_fixture.h"
#include "util/fs/paths.h"

namespace opsmith::test {
namespace {

TEST(LaneAddress, ReadsEveryPart) {
  const LaneAddress lane =
      parse_lane_address("ssh://me@corp@[::1]:2222/?container=c.1&device=3&setup=/a%20b%26c=d&retries=0&timeout=9");
  EXPECT_EQ(lane.user, "me@corp");
  EXPECT_EQ(lane.host, "::1");
  EXPECT_EQ(lane.port, 2222);
  EXPECT_EQ(lane.container, "c.1");
  EXPECT_EQ(lane.device, 3);
  EXPECT_EQ(lane.setup, "/a b&c=d");
  EXPECT_EQ(lane.retries, 0);
  EXPECT_EQ(lane.timeout_seconds, 9);
  EXPECT_FALSE(parse_lane_address("local?device=1").is_remote());
  EXPECT_TRUE(parse_lane_address("local?device=0").is_same_place(parse_lane_address("local")));
  EXPECT_FALSE(parse_lane_address("local?device=1").is_same_place(parse_lane_address("local")));
}

TEST(LaneAddress, RefusesWhatSshOrAShellCouldMisread) {
  const std::vector<std::pair<std::string, std::string>> refused{
      {"ssh://-oProxyCommand=x", "is no host name"},
      {"ssh://-v", "is no host name"},
      {"ssh://a`id`", "is no host name"},
      {"ssh://", "is no host name"},
      {"ssh://$(id)@host", "is no user name"},
      {"ssh://host:0", "the port must be"},
      {"ssh://host?container=--privileged", "is no container name"},
      {"ssh://host?setup=a%0ab", "control characters"},
      {"ssh://host?setup=50%", "two hexadecimal digits"},
      {"ssh://host?setup=%41%4", "two hexadecimal digits"},
      {"ssh://host?setup=%g1x", "two hexadecimal digits"},
      {"ssh://host?setup=%1gx", "two hexadecimal digits"},
      {"ssh://host?setup", "needs a value"},
      {"ssh://host?device=-1", "device must be"},
      {"ssh://host?device=1&device=2", "given twice"},
      {"ssh://host?contaner=c", "did you mean 'container'"},
      {"ssh://host?runtime=podman", "needs a 'container'"},
      {"local?container=c", "unknown setting"},
      {"gpu0", "unknown lane"},
      {"ssh://" + std::string(5000, 'a'), "at most"}};
  for (const auto& [text, cause] : refused)
    EXPECT_THAT(input_error([&text = text] { parse_lane_address(text); }), HasSubstr(cause));
  EXPECT_THAT(input_error([] { parse_lane_address("ssh://me:hunter2@host"); }), Not(HasSubstr("hunter2")));
}

TEST(Link, CarriesMessagesPastChatterAndNoticesSilence) {
  Pipe there;
  Pipe back;
  Link sender(back.read_end.get(), there.write_end.get());
  Link receiver(there.read_end.get(), back.write_end.get(), 0.05);
  sender.send_bare("Last login: today\nopsmith-worker: ready\n");
  sender.send("");
  sender.send(std::string("a\0b", 3));
  sender.flush();
  EXPECT_EQ(receiver.await_greeting(), "ready");
  EXPECT_EQ(receiver.receive(60), std::string("a\0b", 3));
  EXPECT_THROW(receiver.receive(60), LinkLost);
}

using Leases = FolderTest;

TEST_F(Leases, ATimingHoldsItsOwnDeviceAndOnlyWithoutANumberTheHost) {
  setenv("OPSMITH_CACHE", path().c_str(), 1);
  const auto is_free = [&](const char* name) {
    return bool(FileLock::try_lock(lease_file(name), FileLock::Kind::shared));
  };
  {
    const Lease one(Lease::Use::timing, {true, 1});
    EXPECT_FALSE(is_free("lane-1"));
    EXPECT_TRUE(is_free("lane-0") && is_free("lane"));
  }
  {
    const Lease unnumbered(Lease::Use::timing, {true});
    EXPECT_FALSE(is_free("lane-0") || is_free("lane"));
  }
  const Lease on_cores(Lease::Use::timing, {false, 1});
  EXPECT_FALSE(is_free("lane"));
  EXPECT_TRUE(is_free("lane-1"));
  unsetenv("OPSMITH_CACHE");
}

}  // namespace
}  // namespace opsmith::test
