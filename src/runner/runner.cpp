// Loads one kernel and calls it when the worker says so. Each target compiles this file with its own
// toolchain on first use. It holds no truth, no clock and no verdict.

#if __has_include(<sys/single_threaded.h>)  // since glibc 2.32
#include <sys/single_threaded.h>
#define NEVER_STARTED_A_THREAD (__libc_single_threaded != 0)
#else
#define NEVER_STARTED_A_THREAD false
#endif

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(address, size) static_cast<void>(address)
#define ASAN_UNPOISON_MEMORY_REGION(address, size) static_cast<void>(address)
#endif

#include "common.h"

namespace opsmith::protocol {
namespace {

char* workspace = nullptr;
uint64_t workspace_size = 0;
void report_signal(int number, siginfo_t* info, void* /*context*/) {
  Reply reply{.kind = Reply::Kind::signalled, .signal = number, .out_of_memory = errno == ENOMEM || errno == EAGAIN};
  if (number == SIGSYS) reply.number = info->si_syscall;
  for (int arena = 0; number == SIGSEGV && arena < 3; ++arena) {
    const uint64_t offset = reinterpret_cast<uint64_t>(info->si_addr) - reinterpret_cast<uint64_t>(arenas[arena].base);
    if (offset < arenas[arena].size) reply = {Reply::Kind::signalled, number, arena, offset};
  }
  send_reply(reply);
  _exit(1);
}

void set_access(const Placement& place, bool allowed) {
  if (place.arena == no_arena) return;
  char* base = arenas[place.arena].base;
  const uint64_t length = place.region_end - place.region_begin;
  if (mprotect(base + place.region_begin, length, allowed ? protection(place.arena) : PROT_NONE) != 0)
    give_up("mprotect");
  if (!allowed) {
    ASAN_UNPOISON_MEMORY_REGION(base + place.region_begin, length);
    return;
  }
  ASAN_POISON_MEMORY_REGION(base + place.region_begin, length);
  for (uint64_t call = 0; call < current.calls; ++call)
    ASAN_UNPOISON_MEMORY_REGION(base + place.first + call * place.stride, place.bytes);
}

/// Ends at a guard page, but for the bytes that alignment leaves.
bool allocate_workspace(uint64_t bytes) {
  Memory& memory = arenas[workspace_arena];
  const uint64_t usable = round_up(bytes, guard_bytes);
  if (usable < bytes) return false;
  if (memory.base != nullptr) ASAN_UNPOISON_MEMORY_REGION(memory.base, memory.size);
  if (memory.size != usable + 2 * guard_bytes) {
    if (memory.base != nullptr) munmap(memory.base, memory.size);
    void* base = mmap(nullptr, usable + 2 * guard_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (base == MAP_FAILED) return false;
    memory = {static_cast<char*>(base), usable + 2 * guard_bytes};
    if (mprotect(memory.base + guard_bytes, usable, PROT_READ | PROT_WRITE) != 0) return false;
  }
  memset(memory.base + guard_bytes, static_cast<int>(current.poison), usable);
  workspace = memory.base + guard_bytes + usable - round_up(bytes, alignment);
  workspace_size = bytes;
  ASAN_POISON_MEMORY_REGION(memory.base + guard_bytes, usable);
  ASAN_UNPOISON_MEMORY_REGION(workspace, bytes);
  return true;
}

Reply arrange(const Arrangement& next) {
  const bool moved = memcmp(&next, &current, sizeof next) != 0;
  for (uint64_t i = 0; moved && i < current.tensor_count; ++i) set_access(current.tensors[i], false);
  current = next;
  for (uint64_t i = 0; moved && i < current.tensor_count; ++i) set_access(current.tensors[i], true);

  uint64_t* stream = reset_args();
  if (workspace_bytes == nullptr) return {};
  const uint64_t wanted = workspace_bytes(args);
  if (!allocate_workspace(wanted)) return {.kind = Reply::Kind::workspace_too_large, .number = wanted};
  stream[1] = reinterpret_cast<uint64_t>(workspace);
  return {};
}

__attribute__((no_sanitize("address"))) bool workspace_band_is_intact() {
  for (uint64_t at = workspace_size; at % alignment != 0; ++at) {
    if (static_cast<unsigned char>(workspace[at]) != current.poison) return false;
  }
  return true;
}

/// Each call's tensors lie `step` slices after those of the one before.
Reply make_calls(uint64_t calls, uint64_t step) {
  errno = 0;
  for (uint64_t call = 0; call < calls; ++call) {
    for (uint64_t i = 0; i < current.tensor_count; ++i) {
      const Placement& place = current.tensors[i];
      if (place.arena != no_arena)
        args[i] = reinterpret_cast<uint64_t>(arenas[place.arena].base + place.first + call * step * place.stride);
    }
    kernel(args);
  }
  return {.kind = workspace_band_is_intact() ? Reply::Kind::done : Reply::Kind::workspace_overrun,
          .threadless = NEVER_STARTED_A_THREAD};
}

[[noreturn]] void serve(const char* library) {
  setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);
  watch_signals(report_signal);
  map_arena(read_only_arena);
  map_arena(writable_arena);
  install_filter();
  send_reply({});
  static Arrangement message;
  while (read(channel_fd, &message, sizeof message) > 0) {
    switch (message.verb) {
      case Verb::call: send_reply(make_calls(current.calls, 1)); break;
      case Verb::repeat: send_reply(make_calls(message.calls, 0)); break;
      case Verb::load: send_reply(load(library)); break;
      default: send_reply(arrange(message));
    }
  }
  _exit(0);
}

}  // namespace
}  // namespace opsmith::protocol

#ifndef OPSMITH_RUNNER_IS_LIBRARY
int main(int argc, char** argv) {
  if (argc != 2) return 2;
  opsmith::protocol::serve(argv[1]);
}
#endif
