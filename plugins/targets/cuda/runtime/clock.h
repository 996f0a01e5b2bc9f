#pragma once

// Reads the card's own clock around some launches. The runner and the calibration share it.

#include <cuda_runtime.h>
#include <stdint.h>

namespace opsmith::cuda {

/// Ends the process unless `status` is success. Whoever includes this file defines it.
void require(cudaError_t status, const char* action);

__device__ inline uint64_t nanoseconds_now() {
  uint64_t now = 0;
  asm volatile("mov.u64 %0, %globaltimer;" : "=l"(now));
  return now;
}

// The profiler's command in plugin.yaml leaves out the kernels whose names start with opsmith_.
static __global__ void opsmith_hold(uint64_t nanoseconds) {
  const uint64_t start = nanoseconds_now();
  while (nanoseconds_now() - start < nanoseconds) {
  }
}

/// An idle card would pass the first event at once, and then wait for the host to launch. So a spinning kernel holds
/// the stream while the host queues the launches and the second event. It lets go after a fixed time, and not on a
/// signal: host code that waits for the card then cannot hang, and slow host code shows as the idle time that it
/// causes.
class EventClock {
 public:
  explicit EventClock(cudaStream_t stream) : stream_(stream) {
    require(cudaEventCreate(&start_), "create an event");
    require(cudaEventCreate(&stop_), "create an event");
  }

  void start() const {
    constexpr uint64_t hold_nanoseconds = 100'000;
    opsmith_hold<<<1, 1, 0, stream_>>>(hold_nanoseconds);
    require(cudaEventRecord(start_, stream_), "record an event");
  }

  void stop() const { require(cudaEventRecord(stop_, stream_), "record an event"); }

  /// Once the stream is idle.
  double seconds() const {
    float milliseconds = 0;
    require(cudaEventElapsedTime(&milliseconds, start_, stop_), "read the card's clock");
    return milliseconds / 1e3;
  }

  cudaEvent_t start_event() const { return start_; }

 private:
  cudaStream_t stream_;
  cudaEvent_t start_ = nullptr;
  cudaEvent_t stop_ = nullptr;
};

}  // namespace opsmith::cuda
