// A stand-in for libacl_rt.so. As on a real device, the host cannot touch device memory, and a launch returns before
// its work is done: here that waits for aclrtSynchronizeDevice. Events keep in order only with their own stream.

#include <sys/mman.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <list>
#include <map>
#include <optional>
#include <vector>

#include "include/acl/acl.h"

namespace {

using Stream = std::vector<std::function<void()>>;
using Event = std::optional<std::chrono::steady_clock::time_point>;

std::map<void*, size_t> allocations;
std::list<Stream> streams(1);  ///< the first is the default one
std::list<Event> events;
uint32_t last_blocks = 0;
bool used_cube = false;
void (*on_copy)(void*, int, void*) = nullptr;

Stream& stream_of(void* handle) { return handle != nullptr ? *static_cast<Stream*>(handle) : streams.front(); }

void set_access(int access) {
  for (const auto& [memory, bytes] : allocations) mprotect(memory, bytes, access);
}

}  // namespace

extern "C" {

int aclInit(const char* /*config*/) { return 0; }
int aclrtSetDevice(int32_t /*device*/) { return 0; }
int aclrtResetDevice(int32_t /*device*/) { return 0; }
int aclrtDestroyStream(void* /*stream*/) { return 0; }
int aclrtMemsetAsync(void* /*memory*/, size_t /*room*/, int32_t /*value*/, size_t /*bytes*/, void* /*stream*/) {
  return 0;
}
const char* aclGetRecentErrMsg() { return "a launch needs at least one block"; }

/// The first visible device is a 950, and the second a 910B.
const char* aclrtGetSocName() {
  const char* visible = getenv("ASCEND_RT_VISIBLE_DEVICES");
  return visible != nullptr && *visible == '1' ? "Ascend910B2" : "Ascend950PR_9599";
}

int aclrtGetDeviceInfo(uint32_t /*device*/, aclrtDevAttr attribute, int64_t* value) {
  *value = std::map<aclrtDevAttr, int64_t>{{ACL_DEV_ATTR_CUBE_CORE_NUM, 28},
                                           {ACL_DEV_ATTR_VECTOR_CORE_NUM, 56},
                                           {ACL_DEV_ATTR_TOTAL_GLOBAL_MEM_SIZE, 1 << 30},
                                           {ACL_DEV_ATTR_L2_CACHE_SIZE, 1 << 20}}[attribute];
  return 0;
}

int aclrtCreateStream(void** stream) {
  *stream = &streams.emplace_back();
  return 0;
}

int aclrtCreateEventExWithFlag(void** event, uint32_t flag) {
  *event = &events.emplace_back();
  return flag == ACL_EVENT_TIME_LINE ? 0 : 1;
}

int aclrtRecordEvent(void* event, void* stream) {
  static_cast<Event*>(event)->reset();
  stream_of(stream).emplace_back([event] { *static_cast<Event*>(event) = std::chrono::steady_clock::now(); });
  return 0;
}

int aclrtEventElapsedTime(float* milliseconds, void* start, void* end) {
  const Event& first = *static_cast<Event*>(start);
  const Event& last = *static_cast<Event*>(end);
  if (!first || !last) return 1;
  *milliseconds = std::chrono::duration<float, std::milli>(*last - *first).count();
  return 0;
}

/// Calls back during each copy, which is a runtime's worst moment to do so.
int aclrtRegStreamStateCallback(const char* /*name*/, void (*callback)(void*, int, void*), void* /*argument*/) {
  on_copy = callback;
  return 0;
}

int aclrtMalloc(void** memory, size_t bytes, aclrtMemMallocPolicy /*policy*/) {
  *memory = mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (*memory == MAP_FAILED) return 1;
  allocations[*memory] = bytes;
  return 0;
}

int aclrtFree(void* memory) { return munmap(memory, allocations.extract(memory).mapped()); }

int aclrtMemcpy(void* to, size_t room, const void* from, size_t bytes, int kind) {
  if (bytes > room || !allocations.contains(kind == 1 ? to : const_cast<void*>(from))) return 1;
  if (on_copy != nullptr) on_copy(nullptr, 0, nullptr);
  set_access(PROT_READ | PROT_WRITE);
  memcpy(to, from, bytes);
  set_access(PROT_NONE);
  return 0;
}

int aclrtLaunchKernelWithHostArgs(void* function, uint32_t blocks, void* stream, void* /*config*/, void* args,
                                  size_t bytes, void* /*places*/, size_t /*place_count*/) {
  if (blocks == 0) return 107000;
  const char* begin = static_cast<const char*>(args);
  // It says whether it used the cube unit.
  const auto run_block = reinterpret_cast<bool (*)(void*, uint32_t)>(function);
  stream_of(stream).emplace_back([run_block, blocks, kept = std::vector<char>(begin, begin + bytes)]() mutable {
    for (uint32_t block = 0; block < blocks; ++block) used_cube = run_block(kept.data(), block);
  });
  last_blocks = blocks;
  return 0;
}

int aclrtSynchronizeDevice() {
  set_access(PROT_READ | PROT_WRITE);
  for (Stream& stream : streams) {
    for (const auto& task : stream) task();
    stream.clear();
  }
  set_access(PROT_NONE);
  return 0;
}

/// Under the stand-in for msprof it writes the table. The ratios are made up.
int aclFinalize() {
  const char* file = getenv("STAND_IN_SUMMARY");
  FILE* table = file != nullptr ? fopen(file, "w") : nullptr;
  if (table == nullptr) return 0;
  fprintf(table,
          "Op Name,Task Duration(us),Block Num,Input Shapes,aic_mac_ratio,aiv_vec_ratio,aiv_scalar_ratio,"
          "aiv_mte2_ratio,aiv_mte3_ratio\nkernel,9.5,%u,\"8,8\",%g,0.2,0.6,0.3,0.1\n",
          last_blocks, used_cube ? 0.8 : 0);
  return fclose(table);
}

}  // extern "C"
