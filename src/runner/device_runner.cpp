// Loads one kernel for a device and calls it when the worker says so. It is compiled with a target's runtime (see
// device.h). The worker times only the calls, which end with the whole device idle. Outside them the kernel's
// code cannot be executed, and inside them the host's copies of the tensors cannot be read.

#include <link.h>
#include <stdlib.h>

#include <algorithm>
#include <chrono>
#include <vector>

#include "common.h"
#include "device.h"

namespace opsmith::protocol {
namespace {

/// Memory on the device that mirrors a stretch of an arena, with poison wherever no tensor lies.
struct Mirror {
  int64_t arena;
  uint64_t offset;
  uint64_t bytes;
  char* device;
};

/// A sanitizer sees only accesses that leave an allocation, so under one each tensor has an exact allocation of
/// its own. Otherwise one mirrors each arena whole, guard bands and all.
const bool exact = getenv("OPSMITH_EXACT_ALLOCATIONS") != nullptr;

Memory whole[3];
std::vector<Mirror> mirrors;
std::vector<char*> pointers;  ///< of each tensor, call by call
std::vector<char> staging;
uint64_t workspace_size = 0;
std::vector<Memory> kernel_code;
uint64_t launches = 0;
bool has_left_its_stream = false;
uint64_t clocked_calls = 0;  ///< of this batch so far

bool holds(const Memory& memory, const void* address) {
  return reinterpret_cast<uint64_t>(address) - reinterpret_cast<uint64_t>(memory.base) < memory.size;
}

void report_signal(int number, siginfo_t* info, void* /*context*/) {
  Reply reply{Reply::Kind::signalled, number};
  if (number == SIGSYS) reply.number = info->si_syscall;
  if (number == SIGSEGV) {
    for (const Memory& code : kernel_code) {
      if (holds(code, info->si_addr)) reply.kind = Reply::Kind::off_the_clock;
    }
    for (const Mirror& mirror : mirrors) {
      if (holds({mirror.device, mirror.bytes}, info->si_addr)) reply.kind = Reply::Kind::host_access;
    }
  }
  send_reply(reply);
  _exit(1);
}

int note_kernel_code(dl_phdr_info* library, size_t /*size*/, void* name) {
  if (strcmp(library->dlpi_name, static_cast<const char*>(name)) != 0) return 0;
  const uint64_t page = sysconf(_SC_PAGESIZE);
  for (int i = 0; i < library->dlpi_phnum; ++i) {
    const auto& segment = library->dlpi_phdr[i];
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0) continue;
    const uint64_t begin = library->dlpi_addr + segment.p_vaddr;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers
    kernel_code.push_back({reinterpret_cast<char*>(begin - begin % page), begin % page + segment.p_memsz});
  }
  return 1;
}

void protect(const Memory& memory, int access) {
  if (mprotect(memory.base, memory.size, access) != 0) give_up("mprotect");
}

void admit_kernel() {
  for (const Memory& code : kernel_code) protect(code, PROT_READ | PROT_EXEC);
}

/// Whatever the kernel has started, on the device or on the host, has ended or will fault.
void dismiss_kernel() {
  device::synchronize();
  for (const Memory& code : kernel_code) protect(code, PROT_READ);
}

void show_arenas(bool shown) {
  for (const int arena : {read_only_arena, writable_arena})
    protect(arenas[arena], shown ? protection(arena) : PROT_NONE);
}

char* allocate_tensors(uint64_t bytes) {
  char* memory = device::allocate(std::max<uint64_t>(bytes, 1));
  if (memory == nullptr) device::fail("allocate the tensors", "the device has too little free memory");
  return memory;
}

Reply open_device() {
  const char* name = device::open();
  for (const int arena : {read_only_arena, writable_arena}) {
    if (!exact) whole[arena] = {allocate_tensors(arenas[arena].size), arenas[arena].size};
  }
  // A driver does what it does only once before the filter narrows it.
  const bool has_clock = device::start_clock != nullptr;
  device::flush_caches();
  if (has_clock) {
    device::start_clock();
    device::stop_clock();
  }
  device::synchronize();
  watch_signals(report_signal);
  install_filter();
  printf("\ndevice: %s\n", name);
  return {.number = has_clock ? 1U : 0U};
}

Reply load_kernel(char* library) {
  const Reply reply = load(library);
  if (reply.kind != Reply::Kind::done) return reply;
  if (dl_iterate_phdr(note_kernel_code, library) == 0) give_up("find the kernel's code");
  dismiss_kernel();
  return reply;
}

void place_tensors() {
  for (const Mirror& mirror : mirrors) {
    if (exact && mirror.arena != workspace_arena) device::release(mirror.device);
  }
  mirrors.clear();
  pointers.assign(current.calls * current.tensor_count, nullptr);
  uint64_t used[2] = {guard_bytes, guard_bytes};
  for (uint64_t i = 0; i < current.tensor_count; ++i) {
    const Placement& place = current.tensors[i];
    if (place.arena == no_arena) continue;
    used[place.arena] = place.region_end + guard_bytes;
    for (uint64_t call = 0; call < current.calls; ++call) {
      const uint64_t offset = place.first + call * place.stride;
      if (exact) mirrors.push_back({place.arena, offset, place.bytes, allocate_tensors(place.bytes)});
      pointers[call * current.tensor_count + i] = exact ? mirrors.back().device : whole[place.arena].base + offset;
    }
  }
  for (const int arena : {read_only_arena, writable_arena}) {
    if (!exact) mirrors.push_back({arena, 0, used[arena], whole[arena].base});
  }
}

/// Null if there is no room.
char* place_workspace(uint64_t wanted) {
  const uint64_t band = exact ? 0 : guard_bytes;
  const uint64_t bytes = std::max<uint64_t>(wanted + 2 * band, 1);
  if (wanted > (uint64_t{4} << 30U)) return nullptr;
  Memory& memory = whole[workspace_arena];
  if (memory.size != bytes) {
    if (memory.base != nullptr) device::release(memory.base);
    memory = {device::allocate(bytes), bytes};
    if (memory.base == nullptr) return nullptr;
  }
  workspace_size = wanted;
  mirrors.push_back({workspace_arena, guard_bytes - band, bytes, memory.base});
  return memory.base + band;
}

Reply arrange(const Arrangement& next) {
  current = next;
  clocked_calls = 0;
  place_tensors();
  uint64_t* stream = reset_args();
  if (workspace_bytes != nullptr) {
    admit_kernel();
    const uint64_t wanted = workspace_bytes(args);
    dismiss_kernel();
    stream[1] = reinterpret_cast<uint64_t>(place_workspace(wanted));
    if (stream[1] == 0) return {Reply::Kind::workspace_too_large, 0, no_arena, wanted};
  }
  stream[0] = reinterpret_cast<uint64_t>(device::stream());
  return {};
}

/// Calls `visit(staged, shared, bytes)` for each tensor's region of the mirror. The worker keeps the bands inside it.
template <class Visit>
void each_region(const Mirror& mirror, const Visit& visit) {
  for (uint64_t i = 0; i < current.tensor_count; ++i) {
    const Placement& place = current.tensors[i];
    const uint64_t begin = std::max(place.region_begin, mirror.offset);
    const uint64_t end = std::min(place.region_end, mirror.offset + mirror.bytes);
    if (place.arena == mirror.arena && begin < end)
      visit(staging.data() + begin - mirror.offset, arenas[mirror.arena].base + begin, end - begin);
  }
}

Reply upload() {
  show_arenas(true);
  for (const Mirror& mirror : mirrors) {
    staging.assign(mirror.bytes, static_cast<char>(current.poison));
    each_region(mirror, [](char* staged, const char* shared, uint64_t bytes) { memcpy(staged, shared, bytes); });
    if (mirror.bytes > 0) device::upload(mirror.device, staging.data(), mirror.bytes);
    memset(staging.data(), 0, staging.size());
  }
  show_arenas(false);
  if (!exact) device::flush_caches();
  device::synchronize();
  return {};
}

/// Returns how many launches it made.
uint64_t call_kernel(uint64_t call) {
  memcpy(args, static_cast<const void*>(&pointers[call * current.tensor_count]), current.tensor_count * sizeof args[0]);
  launches = 0;
  kernel(args);
  return launches;
}

Reply call_batch() {
  uint64_t fewest = UINT64_MAX;
  admit_kernel();
  for (uint64_t call = 0; call < current.calls; ++call) fewest = std::min(fewest, call_kernel(call));
  dismiss_kernel();
  return {.number = fewest, .left_its_stream = has_left_its_stream};
}

Reply call_on_the_clock() {
  using Clock = std::chrono::steady_clock;
  Reply reply;
  admit_kernel();
  device::flush_caches();
  device::start_clock();
  const Clock::time_point start = Clock::now();
  if (kernel != nullptr) reply.number = call_kernel(clocked_calls++);
  reply.launch_nanoseconds = std::chrono::nanoseconds(Clock::now() - start).count();
  device::stop_clock();
  dismiss_kernel();
  reply.left_its_stream = has_left_its_stream;
  reply.event_nanoseconds = static_cast<uint64_t>(1e9 * std::max(device::clocked_seconds(), 0.0));
  return reply;
}

/// Hands the outputs to the worker. Returns the first byte of the rest that has changed, or null.
const char* take_outputs(const Mirror& mirror) {
  const char poison = static_cast<char>(current.poison);
  const char* changed = nullptr;
  const char* checked = staging.data();
  const auto check_band = [&](const char* end) {
    const char* found = std::find_if(checked, end, [&](char value) { return value != poison; });
    if (found != end && changed == nullptr) changed = found;
  };
  each_region(mirror, [&](const char* staged, char* shared, uint64_t bytes) {
    check_band(staged);
    checked = staged + bytes;
    if (mirror.arena == writable_arena) {
      memcpy(shared, staged, bytes);
    } else if (changed == nullptr && memcmp(shared, staged, bytes) != 0) {
      changed = std::mismatch(staged, staged + bytes, shared).first;
    }
  });
  if (mirror.arena == workspace_arena) {
    check_band(checked + guard_bytes - mirror.offset);
    checked += guard_bytes - mirror.offset + workspace_size;
  }
  check_band(staging.data() + mirror.bytes);
  return changed;
}

Reply download() {
  show_arenas(true);
  for (const Mirror& mirror : mirrors) {
    staging.resize(mirror.bytes);
    if (mirror.bytes > 0) device::download(staging.data(), mirror.device, mirror.bytes);
    if (const char* changed = take_outputs(mirror))
      return {Reply::Kind::stray_write, 0, mirror.arena, mirror.offset + (changed - staging.data())};
  }
  show_arenas(false);
  return {};
}

Reply serve(const Arrangement& message, char* library) {
  switch (message.verb) {
    case Verb::open: return open_device();
    case Verb::load: return load_kernel(library);
    case Verb::arrange: return arrange(message);
    case Verb::upload: return upload();
    case Verb::download: return download();
    case Verb::clocked_call: return call_on_the_clock();
    default: return call_batch();
  }
}

}  // namespace
}  // namespace opsmith::protocol

void opsmith::device::count_launch(const void* on_stream) {
  ++protocol::launches;
  if (on_stream != stream()) protocol::has_left_its_stream = true;
}

void opsmith::device::count_launch() {
  ++protocol::launches;
  protocol::has_left_its_stream = true;
}

void opsmith::device::fail(const char* action, const char* cause) {
  fprintf(stderr, "cannot %s: %s\n", action, cause);
  protocol::send_reply({protocol::Reply::Kind::device_error});
  _exit(1);
}

int main(int argc, char** argv) {
  using namespace opsmith::protocol;
  if (argc != 2) return 2;
  setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);
  map_arena(read_only_arena);
  map_arena(writable_arena);
  send_reply({});
  static Arrangement message;
  while (read(channel_fd, &message, sizeof message) > 0) send_reply(serve(message, argv[1]));
  if (kernel == nullptr) _exit(0);
  // Nothing is measured any more. Tools write their reports at an orderly exit, which runs the kernel's destructors.
  admit_kernel();
  opsmith::device::close();
  return 0;
}
