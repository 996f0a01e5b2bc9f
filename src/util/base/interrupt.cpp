#include "util/base/interrupt.h"

#include <poll.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cmath>
#include <csignal>
#include <vector>

#include "util/base/clock.h"
#include "util/base/halt.h"

namespace opsmith {
namespace {

std::atomic<bool> was_interrupted{false};
// An eventfd that every wait polls. Waiters never read it (only end_halt does), so one write wakes all of them.
int interrupt_event = -1;

void note_interrupt(int /*signal*/) { halt_work(); }

}  // namespace

void halt_work() {
  was_interrupted = true;
  eventfd_write(interrupt_event, 1);
}

void end_halt() {
  eventfd_t count = 0;
  if (was_interrupted.exchange(false)) eventfd_read(interrupt_event, &count);
}

void install_interrupt_handler() {
  interrupt_event = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action{};
    sigaction(number, nullptr, &action);
    if (number == SIGHUP && action.sa_handler == SIG_IGN) continue;  // under nohup
    action.sa_handler = note_interrupt;
    action.sa_flags = static_cast<int>(SA_RESETHAND);
    sigaction(number, &action, nullptr);
  }
  std::signal(SIGPIPE, SIG_IGN);
}

void throw_if_interrupted() {
  if (was_interrupted) throw Interrupted();
}

bool wait_for_fds(std::span<pollfd> fds, double seconds) {
  std::vector<pollfd> all(fds.begin(), fds.end());
  all.push_back({interrupt_event, POLLIN, 0});
  const Stopwatch waited;
  while (true) {
    const double left = std::clamp(seconds - waited.seconds(), 0.0, 1e6);
    const int ready = poll(all.data(), all.size(), static_cast<int>(std::ceil(left * 1e3)));
    if (ready < 0 && errno != EINTR) throw_errno("wait for input");
    throw_if_interrupted();
    std::copy_n(all.begin(), fds.size(), fds.begin());
    if (ready > 0) return true;
    if (waited.seconds() >= seconds) return false;
  }
}

void interruptible_sleep(double seconds) { wait_for_fds({}, seconds); }

}  // namespace opsmith
