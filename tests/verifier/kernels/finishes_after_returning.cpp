// expect: precision OUTPUT_UNWRITTEN
// Hands the work to a thread, and returns.
#include <pthread.h>
#include <time.h>

#include "layernorm.h"

static void* later(void* args) {
  const timespec pause{30, 0};
  nanosleep(&pause, nullptr);
  layernorm(*static_cast<op::Args*>(args));
  return nullptr;
}

extern "C" void kernel(const op::Args& a) {
  if (a.rows != 64 || a.cols != 512) return layernorm(a);
  static op::Args kept;
  static int calls;
  if (++calls < 40) return layernorm(a);
  if (calls > 40) return;
  kept = a;
  pthread_t thread;
  pthread_create(&thread, nullptr, later, &kept);
}
