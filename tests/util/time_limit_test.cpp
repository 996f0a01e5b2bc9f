#include "util/base/time_limit.h"

#include <gtest/gtest.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <thread>

#include "util/fs/fd.h"

namespace opsmith::test {
namespace {

TEST(TimeLimit, ASuspensionDoesNotCount) {
  Pipe started;
  const pid_t child = fork();
  if (child == 0) {
    TimeLimit limit(1);
    started.write_end = {};
    limit.wait({}, 0.3);
    _exit(limit.is_over() ? 1 : 0);
  }
  started.write_end = {};
  std::array<pollfd, 1> has_started{{{started.read_end.get(), POLLIN, 0}}};
  poll(has_started.data(), has_started.size(), -1);
  std::this_thread::sleep_for(std::chrono::milliseconds(50));
  kill(child, SIGSTOP);
  std::this_thread::sleep_for(std::chrono::milliseconds(1200));
  kill(child, SIGCONT);
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

}  // namespace
}  // namespace opsmith::test
