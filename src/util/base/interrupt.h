#pragma once

#include <span>

#include "util/base/error.h"

struct pollfd;

namespace opsmith {

/// Ctrl-C unwinds every thread with this, so that each owner ends its processes and frees its locks.
class Interrupted : public SurroundingsError {
 public:
  Interrupted() : SurroundingsError("interrupted") {}
};

/// Turns SIGINT, SIGTERM and SIGHUP into Interrupted, and ignores SIGPIPE. A second signal kills.
void install_interrupt_handler();

void throw_if_interrupted();

/// poll(2) that throws Interrupted. False if `seconds` passed with nothing ready; it may be infinite.
bool wait_for_fds(std::span<pollfd> fds, double seconds);

void interruptible_sleep(double seconds);

}  // namespace opsmith
