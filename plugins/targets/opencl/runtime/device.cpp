// The device runtime of the opencl target. See runner/device.h. Tensors are coarse-grained shared virtual memory,
// so that op::Args can hold plain pointers.

#include "device.h"

#include <dlfcn.h>

#include <algorithm>
#include <vector>

#include "session.h"

namespace opsmith::device {
namespace {

opencl::Session session;
char* filler = nullptr;
size_t filler_bytes = 0;
/// Of the call that is on the clock. The queue runs them in this order.
std::vector<cl_event> clocked_launches;
bool is_clock_running = false;

void require(cl_int status, const char* action) {
  if (status == CL_SUCCESS) return;
  char cause[32];
  snprintf(cause, sizeof cause, "OpenCL error %d", status);
  fail(action, cause);
}

void copy(char* to, const char* from, size_t bytes) {
  require(clEnqueueSVMMemcpy(session.queue, CL_TRUE, to, from, bytes, 0, nullptr, nullptr), "copy");
}

cl_ulong nanoseconds_at(cl_event launch, cl_profiling_info moment) {
  cl_ulong time = 0;
  require(clGetEventProfilingInfo(launch, moment, sizeof time, &time, nullptr), "read the device's clock");
  return time;
}

}  // namespace

const char* open() {
  if (!session.open()) fail("find an OpenCL device", opencl::no_device);
  // A processor's caches are left warm, as they are for the baseline that runs on it.
  if (session.ask<cl_device_type>(CL_DEVICE_TYPE) != CL_DEVICE_TYPE_CPU) {
    filler_bytes = size_t{128} << 20U;  // drivers misreport their last cache's size
    filler = allocate(filler_bytes);
  }
  return session.name;
}

void close() {}

char* allocate(size_t bytes) { return static_cast<char*>(clSVMAlloc(session.context, CL_MEM_READ_WRITE, bytes, 64)); }
void release(char* memory) { clSVMFree(session.context, memory); }
void upload(char* to, const char* from, size_t bytes) { copy(to, from, bytes); }
void download(char* to, const char* from, size_t bytes) { copy(to, from, bytes); }

void* stream() { return session.queue; }

// A kernel cannot make another queue.
void synchronize() { require(clFinish(session.queue), "finish the device's work"); }

void flush_caches() {
  const cl_uint zero = 0;
  if (filler != nullptr)
    require(clEnqueueSVMMemFill(session.queue, filler, &zero, sizeof zero, filler_bytes, 0, nullptr, nullptr), "fill");
}

// Each launch has an event that tells when it started and ended, so the clock needs no events of its own.
void start_clock() {
  for (cl_event launch : clocked_launches) clReleaseEvent(launch);
  clocked_launches.clear();
  is_clock_running = true;
}

void stop_clock() { is_clock_running = false; }

double clocked_seconds() {
  if (clocked_launches.empty()) return 0;
  return 1e-9 * static_cast<double>(nanoseconds_at(clocked_launches.back(), CL_PROFILING_COMMAND_END) -
                                    nanoseconds_at(clocked_launches.front(), CL_PROFILING_COMMAND_START));
}

}  // namespace opsmith::device

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint rank, const size_t* offset,
                              const size_t* global, const size_t* local, cl_uint waits, const cl_event* awaited,
                              cl_event* event) {
  static const auto theirs = reinterpret_cast<decltype(&clEnqueueNDRangeKernel)>(dlsym(RTLD_NEXT, __func__));
  using namespace opsmith::device;
  cl_event own = nullptr;
  const bool is_empty = global == nullptr || std::count(global, global + rank, 0) > 0;
  const bool is_clocked = is_clock_running && !is_empty;
  if (is_clocked && event == nullptr) event = &own;
  require(theirs(queue, kernel, rank, offset, global, local, waits, awaited, event), "launch");
  if (is_clocked) clocked_launches.push_back(*event);
  if (is_clocked && event != &own) clRetainEvent(*event);
  if (!is_empty) count_launch(queue);
  return CL_SUCCESS;
}
