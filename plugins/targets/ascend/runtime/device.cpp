// The device runtime of the ascend target. See runner/device.h. It loads ACL by name, so it builds without CANN's
// headers; the signatures and constants are those of acl_rt.h.

#include "device.h"

#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>

#include <initializer_list>

namespace opsmith::device {
namespace {

constexpr int host_to_device = 1;  // aclrtMemcpyKind
constexpr int device_to_host = 2;
constexpr int huge_pages_first = 0;        // aclrtMemMallocPolicy
constexpr uint32_t event_with_time = 0x8;  // ACL_EVENT_TIME_LINE
/// Twice the largest L2 of these chips.
constexpr size_t filler_bytes = size_t{384} << 20U;

void* acl = nullptr;
void* main_stream = nullptr;
char* filler = nullptr;
void* start_event = nullptr;
void* stop_event = nullptr;
bool is_clock_running = false;

/// The arguments must have exactly the function's types.
template <class Result = int, class... Arguments>
Result call(const char* name, Arguments... arguments) {
  void* function = dlsym(acl, name);
  if (function == nullptr) fail("use ACL", dlerror());
  return reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...);
}

template <class... Arguments>
void require(const char* name, Arguments... arguments) {
  const int status = call(name, arguments...);
  if (status == 0) return;
  const char* message = call<const char*>("aclGetRecentErrMsg");
  char cause[512];
  snprintf(cause, sizeof cause, "%s returned %d. %s", name, status, message != nullptr ? message : "");
  fail("use the NPU", cause);
}

template <class... Arguments>
int launch(const char* name, void* asked_stream, Arguments... arguments) {
  require(name, arguments...);
  count_launch(asked_stream);
  return 0;
}

/// The events are on the main stream, so while the clock runs, every launch goes there. That is an order which the
/// kernel's own streams allow too, though their launches then do not overlap.
void* clocked(void* stream) { return is_clock_running ? main_stream : stream; }

}  // namespace

const char* open() {
  acl = dlopen("libacl_rt.so", RTLD_NOW | RTLD_GLOBAL);
  if (acl == nullptr) acl = dlopen("libascendcl.so", RTLD_NOW | RTLD_GLOBAL);
  if (acl == nullptr) fail("load libacl_rt.so or libascendcl.so; source CANN's set_env.sh", dlerror());
  require("aclInit", static_cast<const char*>(nullptr));
  require("aclrtSetDevice", int32_t{number()});
  require("aclrtCreateStream", &main_stream);
  for (void** event : {&start_event, &stop_event}) require("aclrtCreateEventExWithFlag", event, event_with_time);
  filler = allocate(filler_bytes);
  if (filler == nullptr) fail("use the NPU", "it has too little free memory");
  const char* name = call<const char*>("aclrtGetSocName");
  return name != nullptr ? name : "unknown";
}

void close() {
  call("aclrtDestroyStream", main_stream);
  call("aclrtResetDevice", int32_t{number()});
  call("aclFinalize");
}

char* allocate(size_t bytes) {
  void* memory = nullptr;
  return call("aclrtMalloc", &memory, bytes, huge_pages_first) == 0 ? static_cast<char*>(memory) : nullptr;
}

void release(char* memory) { require("aclrtFree", memory); }
void upload(char* to, const char* from, size_t bytes) {
  require("aclrtMemcpy", to, bytes, from, bytes, host_to_device);
}
void download(char* to, const char* from, size_t bytes) {
  require("aclrtMemcpy", to, bytes, from, bytes, device_to_host);
}

void* stream() { return main_stream; }
void synchronize() { require("aclrtSynchronizeDevice"); }
void flush_caches() { require("aclrtMemsetAsync", filler, filler_bytes, int32_t{0}, filler_bytes, main_stream); }

// The flush is what keeps the device busy while the host queues a call.
void start_clock() {
  require("aclrtRecordEvent", start_event, main_stream);
  is_clock_running = true;
}

void stop_clock() {
  is_clock_running = false;
  require("aclrtRecordEvent", stop_event, main_stream);
}

double clocked_seconds() {
  float milliseconds = 0;
  require("aclrtEventElapsedTime", &milliseconds, start_event, stop_event);
  return milliseconds / 1e3;
}

// <<<...>>> comes down to the first of these.
extern "C" {

int aclrtLaunchKernelWithHostArgs(void* function, uint32_t blocks, void* on, void* config, void* args, size_t bytes,
                                  void* places, size_t place_count) {
  return launch(__func__, on, function, blocks, clocked(on), config, args, bytes, places, place_count);
}

int aclrtLaunchKernelWithArgsArray(void* function, uint32_t blocks, void* on, void* config, void** args) {
  return launch(__func__, on, function, blocks, clocked(on), config, args);
}

int aclrtLaunchKernelWithConfig(void* function, uint32_t blocks, void* on, void* config, void* args, void* reserved) {
  return launch(__func__, on, function, blocks, clocked(on), config, args, reserved);
}

int aclrtLaunchKernel(void* function, uint32_t blocks, const void* args, size_t bytes, void* on) {
  return launch(__func__, on, function, blocks, args, bytes, clocked(on));
}

}  // extern "C"

}  // namespace opsmith::device
