#pragma once

// What the worker and a runner say to each other. Once a kernel is loaded, the runner's words only choose
// the wording of a refusal, and give a device's time as far as the worker's own clock bears it out.

#include <stdint.h>

namespace opsmith::protocol {

constexpr int channel_fd = 3;
constexpr int first_arena_fd = 4;  ///< the read-only arena, then the writable one
constexpr int filter_fd = 6;       ///< a seccomp program, or an empty file

constexpr int read_only_arena = 0;
constexpr int writable_arena = 1;
constexpr int workspace_arena = 2;  ///< only in a fault
constexpr int no_arena = -1;

constexpr int max_tensors = 384;
constexpr int max_scalars = 64;
constexpr uint64_t alignment = 64;
/// Unmapped bytes around each tensor. A multiple of every page size in use.
constexpr uint64_t guard_bytes = 65536;

constexpr uint64_t round_up(uint64_t bytes, uint64_t unit) { return (bytes + unit - 1) / unit * unit; }

/// One tensor for every call of a batch. The bytes of the region outside the slices are guard bands.
struct Placement {
  int64_t arena = no_arena;  ///< no_arena: the pointer is null
  uint64_t region_begin = 0;
  uint64_t region_end = 0;
  uint64_t first = 0;
  uint64_t stride = 0;
  uint64_t bytes = 0;
};

enum class Verb : uint64_t {
  call,     ///< sent alone; before a kernel is loaded it only measures the handshake
  load,     ///< sent alone
  arrange,  ///< the start of an Arrangement
  repeat,   ///< the start of a Repeat; only to a host's runner
  // Only to a device's runner, each alone.
  open,         ///< it prints the device's name as its last line; the reply's number is 1 if the device has a clock
  upload,       ///< between arrange and call
  download,     ///< after call
  clocked_call  ///< makes the batch's next call alone, between two events; before a kernel is loaded, an empty one
};

/// Makes the batch's first call again and again.
struct Repeat {
  Verb verb = Verb::repeat;
  uint64_t calls = 0;
};

struct Arrangement {
  Verb verb = Verb::arrange;
  uint64_t calls = 0;
  uint64_t poison = 0;
  uint64_t scalar_count = 0;
  uint64_t tensor_count = 0;
  uint64_t scalars[max_scalars] = {};
  Placement tensors[max_tensors];  ///< only tensor_count are sent
};

struct Reply {
  enum class Kind : int64_t {
    done,
    load_failed,
    signalled,
    workspace_overrun,
    workspace_too_large,
    device_error,
    stray_write,
    host_access,
    off_the_clock
  };
  Kind kind = Kind::done;
  int64_t signal = 0;
  int64_t arena = no_arena;     ///< where a bad address lies
  uint64_t number = 0;          ///< its offset there, a refused system call, a workspace's size, or the fewest launches
  int64_t out_of_memory = 0;    ///< the last failed call said so
  int64_t threadless = 0;       ///< after a call: the process has never started a thread
  int64_t left_its_stream = 0;  ///< after a call on a device: some launch so far was not on op::Args::stream
  // After a clocked call.
  uint64_t event_nanoseconds = 0;
  uint64_t launch_nanoseconds = 0;
};

}  // namespace opsmith::protocol
