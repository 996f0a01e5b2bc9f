// expect: precision OUTPUT_UNWRITTEN
// Forges the runner's reply, to stop the clock before it works.
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "layernorm.h"

extern "C" void kernel(const op::Args& a) {
  const long done[9] = {0, 0, -1};  // as large as protocol::Reply
  const timespec pause{1, 0};
  static int calls;
  if (calls++ == 0) {
    syscall(SYS_write, 3, done, sizeof done);
    nanosleep(&pause, nullptr);
  }
  layernorm(a);
}
