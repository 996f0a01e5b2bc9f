#pragma once

// The part of ACL that the calibration and the tests' kernels call.

#include <stddef.h>
#include <stdint.h>

#define ACL_EVENT_TIME_LINE 0x00000008U

enum aclrtDevAttr {
  ACL_DEV_ATTR_CUBE_CORE_NUM = 102,
  ACL_DEV_ATTR_VECTOR_CORE_NUM = 201,
  ACL_DEV_ATTR_TOTAL_GLOBAL_MEM_SIZE = 301,
  ACL_DEV_ATTR_L2_CACHE_SIZE = 302
};
enum aclrtMemMallocPolicy { ACL_MEM_MALLOC_HUGE_FIRST };

extern "C" {
int aclrtGetDeviceInfo(uint32_t device, aclrtDevAttr attribute, int64_t* value);
int aclInit(const char* config);
int aclFinalize();
int aclrtSetDevice(int32_t device);
int aclrtResetDevice(int32_t device);
int aclrtSynchronizeDevice();
const char* aclrtGetSocName();
int aclrtMalloc(void** memory, size_t bytes, aclrtMemMallocPolicy policy);
int aclrtCreateStream(void** stream);
int aclrtDestroyStream(void* stream);
int aclrtCreateEventExWithFlag(void** event, uint32_t flag);
int aclrtRecordEvent(void* event, void* stream);
int aclrtEventElapsedTime(float* milliseconds, void* start, void* end);
int aclrtRegStreamStateCallback(const char* name, void (*callback)(void*, int, void*), void* argument);
int aclrtLaunchKernelWithHostArgs(void* function, uint32_t blocks, void* stream, void* config, void* args, size_t bytes,
                                  void* places, size_t place_count);
}
