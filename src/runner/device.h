#pragma once

// What a target's device runtime defines. It is compiled into the runner with device_runner.cpp.

#include <stddef.h>
#include <stdlib.h>

namespace opsmith::device {

/// The lane's device, counted among those that the runtime shows.
inline int number() {
  const char* chosen = getenv("OPSMITH_DEVICE");
  return chosen != nullptr ? atoi(chosen) : 0;
}

/// Takes the device, and returns its name. The system call filter is installed after this.
const char* open();
/// Lets a profiler write what it has gathered.
void close();

/// Aligned to 64 bytes. Null if there is no room.
char* allocate(size_t bytes);
void release(char* memory);
/// Both have finished when they return.
void upload(char* to, const char* from, size_t bytes);
void download(char* to, const char* from, size_t bytes);

/// Becomes op::Args::stream.
void* stream();
/// Waits for all the work that a kernel can have started, on any stream.
void synchronize();
/// Leaves nothing of the tensors in the device's caches. It may still be at work on stream() when it returns.
void flush_caches();

// The device's own clock. A runtime defines all three or none, and without them only the host's clock is read.

/// Records an event on stream(), after flush_caches(). The device should stay busy before that event for about as long
/// each time, so that the host can queue a call's launches behind it.
[[gnu::weak]] void start_clock();
/// Records an event after all that was launched since, on any stream.
[[gnu::weak]] void stop_clock();
/// The time between the two, after synchronize().
[[gnu::weak]] double clocked_seconds();

// The runner defines these.

/// A runtime defines the vendor's launch functions itself, so that a kernel's calls reach it first, and counts here.
void count_launch(const void* on_stream);
/// The same, for a launch that may be on any stream.
void count_launch();
/// Ends the process. Once a kernel is loaded, the refusal is DEVICE_ERROR.
[[noreturn]] void fail(const char* action, const char* cause);

}  // namespace opsmith::device
