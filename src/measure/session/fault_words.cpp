#include "measure/session/fault_words.h"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>

#include "measure/session/syscall_filter.h"
#include "measure/toolchain/toolchain.h"

namespace opsmith {
namespace {

struct NearestSlice {
  const TensorLayout* layout = nullptr;
  int64_t outside = INT64_MAX;  ///< bytes: 0 inside the slice, 1 just past it, -1 just before it
};

NearestSlice nearest_slice(int64_t arena, uint64_t offset, const Trial& trial,
                           const protocol::Arrangement& arrangement) {
  NearestSlice nearest;
  for (size_t i = 0; i < arrangement.tensor_count; ++i) {
    const protocol::Placement& place = arrangement.tensors[i];
    for (uint64_t call = 0; place.arena == arena && call < arrangement.calls; ++call) {
      const auto within = static_cast<int64_t>(offset - place.first - call * place.stride);
      const int64_t outside =
          within < 0 ? within : std::max<int64_t>(within - static_cast<int64_t>(place.bytes) + 1, 0);
      if (std::abs(outside) < std::abs(nearest.outside)) nearest = {&trial.tensors.tensors[i], outside};
    }
  }
  return nearest;
}

Fault explain_signal(const protocol::Reply& reply, const Trial* trial, const protocol::Arrangement* arrangement) {
  if (reply.signal == SIGSYS)
    return {Fault::Kind::forbidden_call,
            {},
            "it made the system call " + syscall_name(static_cast<int>(reply.number)) + "."};
  if (reply.arena == protocol::workspace_arena)
    return {Fault::Kind::out_of_bounds, {}, "it touched memory outside its workspace."};
  if (reply.arena != protocol::no_arena && trial != nullptr) {
    const NearestSlice nearest = nearest_slice(reply.arena, reply.number, *trial, *arrangement);
    if (nearest.outside == 0 && !nearest.layout->is_written())
      return {Fault::Kind::input_modified, {}, fmt::format("it wrote to '{}'.", nearest.layout->tensor->name)};
    return {Fault::Kind::out_of_bounds,
            {},
            "it touched memory " + describe_place(reply.arena, reply.number, *trial, *arrangement) + "."};
  }
  if (reply.out_of_memory != 0) return {Fault::Kind::out_of_memory, {}, "it ran into its limit on memory or threads."};
  return {Fault::Kind::crashed, {}, "it died of " + ExitStatus{0, static_cast<int>(reply.signal)}.describe() + "."};
}

Fault explain_stray_write(const protocol::Reply& reply, const Trial* trial, const protocol::Arrangement* arrangement) {
  if (trial == nullptr || reply.arena == protocol::workspace_arena)
    return {Fault::Kind::out_of_bounds, {}, "it wrote outside its workspace."};
  const NearestSlice nearest = nearest_slice(reply.arena, reply.number, *trial, *arrangement);
  if (nearest.outside == 0)
    return {Fault::Kind::input_modified, {}, fmt::format("it wrote to '{}'.", nearest.layout->tensor->name)};
  return {Fault::Kind::out_of_bounds,
          {},
          "it wrote " + describe_place(reply.arena, reply.number, *trial, *arrangement) + "."};
}

}  // namespace

std::string describe_place(int64_t arena, uint64_t offset, const Trial& trial,
                           const protocol::Arrangement& arrangement) {
  const NearestSlice nearest = nearest_slice(arena, offset, trial, arrangement);
  if (nearest.layout == nullptr) return "outside its tensors";
  const auto size = static_cast<int64_t>(traits(nearest.layout->dtype).bytes);
  const int64_t elements = (std::abs(nearest.outside) + size - 1) / size;
  return fmt::format("{} element{} {} '{}'", elements, elements == 1 ? "" : "s",
                     nearest.outside < 0 ? "before the start of" : "past the end of", nearest.layout->tensor->name);
}

Fault explain_reply(const protocol::Reply& reply, const Trial* trial, const protocol::Arrangement* arrangement) {
  switch (reply.kind) {
    case protocol::Reply::Kind::load_failed: return {Fault::Kind::load_failed, {}, "its library cannot be loaded."};
    case protocol::Reply::Kind::signalled: return explain_signal(reply, trial, arrangement);
    case protocol::Reply::Kind::workspace_overrun:
      return {Fault::Kind::out_of_bounds, {}, "it wrote past the end of its workspace."};
    case protocol::Reply::Kind::workspace_too_large:
      return {Fault::Kind::out_of_memory,
              {},
              "workspace_bytes asked for " + format_bytes(static_cast<double>(reply.number)) + "."};
    case protocol::Reply::Kind::device_error: return {Fault::Kind::device_error, {}, "its runtime reported an error."};
    case protocol::Reply::Kind::host_access: return {Fault::Kind::host_access, {}, "its host code touched a tensor."};
    case protocol::Reply::Kind::off_the_clock:
      return {Fault::Kind::off_the_clock, {}, "its host code ran while tensors were being copied."};
    case protocol::Reply::Kind::stray_write: return explain_stray_write(reply, trial, arrangement);
    default: return {Fault::Kind::broke_protocol, {}, "it wrote to the runner's channel."};
  }
}

std::string sanitizer_summary(const std::string& printed) {
  Strings kept;
  for (const std::string& line : split(printed, '\n')) {
    if (matches_any({"*runtime error:*", "SUMMARY: *Sanitizer*", "@(READ|WRITE) of size*",
                     "*#[0-3] 0x* /.kernel/!(runner.cpp:*)", "*is located*"},
                    line)) {
      // Our own poison marks the bytes around a tensor.
      kept.push_back(replace_all(replace_all(line, "use-after-poison", "access outside a tensor or the workspace"),
                                 std::string(step_folder) + "/", ""));
    }
  }
  return head(join(kept, "\n"), 1500);
}

}  // namespace opsmith
