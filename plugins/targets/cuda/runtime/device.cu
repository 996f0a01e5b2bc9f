// The device runtime of the cuda target. See runner/device.h.

#include <cuda_runtime.h>
#include <dlfcn.h>

#include <optional>
#include <string_view>
#include <vector>

#include "clock.h"
#include "device.h"

void opsmith::cuda::require(cudaError_t status, const char* action) {
  if (status != cudaSuccess) device::fail(action, cudaGetErrorString(status));
}

namespace opsmith::device {
namespace {

using cuda::require;

cudaDeviceProp properties;
cudaStream_t main_stream;
char* filler = nullptr;
size_t filler_bytes = 0;
std::optional<cuda::EventClock> event_clock;
bool is_clock_running = false;
/// Each marks the end of one launch on another stream. Only the first `side_launches` belong to this call.
std::vector<cudaEvent_t> side_ends;
size_t side_launches = 0;

/// Reading leaves clean lines. Dirty ones would be written back on the next kernel's time.
__global__ void opsmith_read_all(int4* values, size_t count) {
  int seen = 0;
  for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
    const int4 value = values[i];
    seen |= value.x | value.y | value.z | value.w;
  }
  if (seen != 0) values[0].x = 0;
}

/// The default stream is not one of these: it keeps in order with the main stream by itself.
bool is_side_stream(cudaStream_t stream) {
  return stream != main_stream && stream != nullptr && stream != cudaStreamLegacy;
}

void note_end_of_side_launch(cudaStream_t stream) {
  if (side_launches == side_ends.size())
    require(cudaEventCreateWithFlags(&side_ends.emplace_back(), cudaEventDisableTiming), "create an event");
  require(cudaEventRecord(side_ends[side_launches++], stream), "record an event");
}

/// Passes a launch on to the CUDA runtime, and keeps it between the clock's events whatever its stream. A refused
/// launch would otherwise show only as unwritten outputs. `line` gives each caller its own `theirs`.
template <int line, class... Arguments>
cudaError_t launch(const char* name, cudaStream_t stream, Arguments... arguments) {
  static const auto theirs = reinterpret_cast<cudaError_t (*)(Arguments...)>(dlsym(RTLD_NEXT, name));
  const bool could_escape = is_clock_running && is_side_stream(stream);
  if (could_escape) require(cudaStreamWaitEvent(stream, event_clock->start_event()), "launch");
  require(theirs(arguments...), "launch");
  if (could_escape) note_end_of_side_launch(stream);
  count_launch(stream);
  return cudaSuccess;
}

/// A kernel may ask for the driver's functions that describe a tensor to the copy engine. Any other would hand it what
/// its list of symbols keeps from it.
template <int line, class... Arguments>
cudaError_t find_in_driver(const char* name, const char* wanted, Arguments... arguments) {
  static const auto theirs = reinterpret_cast<cudaError_t (*)(const char*, Arguments...)>(dlsym(RTLD_NEXT, name));
  if (!std::string_view(wanted).starts_with("cuTensorMap"))
    fail("give a kernel a function of the driver other than cuTensorMap*", wanted);
  return theirs(wanted, arguments...);
}

}  // namespace

const char* open() {
  require(cudaGetDeviceProperties(&properties, number()), "find a CUDA device");
  require(cudaSetDevice(number()), "take the device");
  require(cudaStreamCreate(&main_stream), "create a stream");
  // So that a kernel can call cuTensorMapEncodeTiled, though not every toolkit has a libcuda to link it with.
  if (dlopen("libcuda.so.1", RTLD_NOW | RTLD_GLOBAL) == nullptr) fail("load the driver", dlerror());
  event_clock.emplace(main_stream);
  filler_bytes = size_t{4} * properties.l2CacheSize;
  require(cudaMalloc(&filler, filler_bytes), "allocate");
  require(cudaMemset(filler, 0, filler_bytes), "fill memory");
  return properties.name;
}

void close() { cudaDeviceReset(); }

char* allocate(size_t bytes) {
  char* memory = nullptr;
  return cudaMalloc(&memory, bytes) == cudaSuccess ? memory : nullptr;
}

void release(char* memory) { require(cudaFree(memory), "free memory"); }

void upload(char* to, const char* from, size_t bytes) {
  require(cudaMemcpy(to, from, bytes, cudaMemcpyHostToDevice), "upload");
}

void download(char* to, const char* from, size_t bytes) {
  require(cudaMemcpy(to, from, bytes, cudaMemcpyDeviceToHost), "download");
}

void* stream() { return main_stream; }

void synchronize() { require(cudaDeviceSynchronize(), "finish the device's work"); }

void flush_caches() {
  opsmith_read_all<<<8 * properties.multiProcessorCount, 256, 0, main_stream>>>(reinterpret_cast<int4*>(filler),
                                                                                filler_bytes / sizeof(int4));
}

void start_clock() {
  event_clock->start();
  is_clock_running = true;
}

void stop_clock() {
  is_clock_running = false;
  for (; side_launches > 0; --side_launches)
    require(cudaStreamWaitEvent(main_stream, side_ends[side_launches - 1]), "wait for a stream");
  event_clock->stop();
}

double clocked_seconds() { return event_clock->seconds(); }

}  // namespace opsmith::device

// The labels give these the CUDA runtime's names, without redefining what its header declares. After its parameters,
// each has its stream and then the arguments to pass on.
#define OPSMITH_COUNTED(name, parameters, ...)      \
  cudaError_t counted_##name parameters asm(#name); \
  cudaError_t counted_##name parameters { return opsmith::device::launch<__LINE__>(#name, __VA_ARGS__); }
#define OPSMITH_COUNTED_LAUNCH(name)                                                                            \
  OPSMITH_COUNTED(name, (void* kernel, dim3 grid, dim3 block, void** args, size_t shared, cudaStream_t stream), \
                  stream, kernel, grid, block, args, shared, stream)

OPSMITH_COUNTED_LAUNCH(__cudaLaunchKernel)
OPSMITH_COUNTED_LAUNCH(cudaLaunchKernel)
OPSMITH_COUNTED_LAUNCH(cudaLaunchCooperativeKernel)
OPSMITH_COUNTED(cudaLaunchKernelExC, (const cudaLaunchConfig_t* config, const void* kernel, void** args),
                config->stream, config, kernel, args)
OPSMITH_COUNTED(cudaMemsetAsync, (void* to, int value, size_t bytes, cudaStream_t stream), stream, to, value, bytes,
                stream)

#define OPSMITH_NARROWED(name, parameters, ...)      \
  cudaError_t narrowed_##name parameters asm(#name); \
  cudaError_t narrowed_##name parameters { return opsmith::device::find_in_driver<__LINE__>(#name, __VA_ARGS__); }

OPSMITH_NARROWED(cudaGetDriverEntryPoint, (const char* wanted, void** function, uint64_t flags, void* status), wanted,
                 function, flags, status)
OPSMITH_NARROWED(cudaGetDriverEntryPointByVersion,
                 (const char* wanted, void** function, unsigned version, uint64_t flags, void* status), wanted,
                 function, version, flags, status)
