#include "measure/session/arena.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

namespace opsmith {
namespace {

std::span<const protocol::Placement> placements_of(const protocol::Arrangement& arrangement) {
  return {arrangement.tensors, arrangement.tensor_count};
}

/// Calls `visit(begin, end)` for each stretch of the region that no slice covers.
template <class Visit>
void each_band(const protocol::Placement& place, uint64_t calls, const Visit& visit) {
  uint64_t begin = place.region_begin;
  for (uint64_t call = 0; call < calls; ++call) {
    visit(begin, place.first + call * place.stride);
    begin = place.first + call * place.stride + place.bytes;
  }
  visit(begin, place.region_end);
}

struct ByteRange {
  uint64_t begin = 0;
  uint64_t end = 0;
};

/// In whole cache lines, so that no two cores write to one.
ByteRange share_of(uint64_t bytes, const Share& share) {
  const uint64_t each = protocol::round_up((bytes + share.count - 1) / share.count, protocol::alignment);
  return {std::min(bytes, share.index * each), std::min(bytes, (share.index + 1) * each)};
}

}  // namespace

protocol::Arrangement arrange_trial(const Trial& trial, size_t calls_at_once, bool against_front, uint8_t poison) {
  using protocol::round_up;
  protocol::Arrangement arrangement{.calls = calls_at_once,
                                    .poison = poison,
                                    .scalar_count = trial.tensors.scalars.size(),
                                    .tensor_count = trial.tensors.tensors.size()};
  std::ranges::copy(trial.tensors.scalars, arrangement.scalars);
  std::array<uint64_t, 2> used{protocol::guard_bytes, protocol::guard_bytes};
  static const auto page = static_cast<uint64_t>(sysconf(_SC_PAGESIZE));
  for (size_t i = 0; i < arrangement.tensor_count; ++i) {
    const TensorLayout& layout = trial.tensors.tensors[i];
    if (!layout.present) continue;
    const int arena = layout.is_written() ? protocol::writable_arena : protocol::read_only_arena;
    const uint64_t stride = round_up(layout.bytes(), protocol::alignment) + protocol::alignment;
    const uint64_t span = arrangement.calls * stride - protocol::alignment;
    const uint64_t begin = used.at(arena);
    const uint64_t end = begin + round_up(span, page);
    arrangement.tensors[i] = {arena, begin, end, against_front ? begin : end - span, stride, layout.bytes()};
    used.at(arena) = end + protocol::guard_bytes;
  }
  return arrangement;
}

Arena::Arena(const std::vector<TrialPlan>& plans) {
  std::array<uint64_t, 2> sizes{protocol::guard_bytes, protocol::guard_bytes};
  for (const TrialPlan& plan : plans) {
    for (const Trial& trial : plan.trials) {
      const protocol::Arrangement arrangement = arrange_trial(trial, trial.calls, false, 0);
      for (const protocol::Placement& place : placements_of(arrangement)) {
        if (place.arena != protocol::no_arena)
          sizes.at(place.arena) = std::max(sizes.at(place.arena), place.region_end + protocol::guard_bytes);
      }
    }
  }
  for (const int part : {protocol::read_only_arena, protocol::writable_arena}) {
    fds_.at(part) = memory_file("");
    parts_.at(part) = Mapping::resizing(fd(part), sizes.at(part));
    // Our own mapping stays writable, and no later one can be.
    const int seals =
        F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL | (part == protocol::read_only_arena ? F_SEAL_FUTURE_WRITE : 0);
    if (fcntl(fd(part), F_ADD_SEALS, seals) != 0) throw_errno("seal shared memory");
  }
}

void Arena::hand_to(uint64_t process) {
  const uint64_t last = std::exchange(holder_, process);
  if (last == process || last == 0) return;
  for (const Mapping& part : parts_) std::memset(part.data(), 0, part.size());
}

void Arena::fill(const protocol::Arrangement& arrangement, const Truth& truth, size_t first_call, const Share& share) {
  const auto poison = static_cast<int>(arrangement.poison);
  for (size_t i = 0; i < arrangement.tensor_count; ++i) {
    const protocol::Placement& place = arrangement.tensors[i];
    if (place.arena == protocol::no_arena) continue;
    std::byte* base = parts_.at(place.arena).data();
    if (share.index == 0) {
      each_band(place, arrangement.calls,
                [&](uint64_t begin, uint64_t end) { std::memset(base + begin, poison, end - begin); });
    }
    const auto [begin, end] = share_of(place.bytes, share);
    for (uint64_t call = 0; call < arrangement.calls; ++call) {
      std::byte* slice = base + place.first + call * place.stride;
      if (truth.trial().tensors.tensors[i].is_read()) {
        std::memcpy(slice + begin, truth.input(i) + (first_call + call) * place.bytes + begin, end - begin);
      } else {
        std::memset(slice + begin, poison, end - begin);
      }
    }
  }
}

void Arena::read_through(const protocol::Arrangement& arrangement, int part, const Share& share) const {
  for (const protocol::Placement& place : placements_of(arrangement)) {
    if (place.arena != part) continue;
    const auto [begin, end] = share_of(place.bytes, share);
    for (uint64_t call = 0; call < arrangement.calls; ++call) {
      const volatile std::byte* slice = parts_.at(part).data() + place.first + call * place.stride;
      for (uint64_t at = begin; at < end; at += protocol::alignment) {
        [[maybe_unused]] const std::byte seen = slice[at];
      }
    }
  }
}

Slices Arena::output(const protocol::Arrangement& arrangement, const Trial& trial, size_t tensor) const {
  const protocol::Placement& place = arrangement.tensors[tensor];
  return {parts_[protocol::writable_arena].data() + place.first, place.stride,
          trial.tensors.tensors[tensor].is_read() ? std::nullopt : std::optional<uint8_t>(arrangement.poison)};
}

std::optional<uint64_t> Arena::damaged_band(const protocol::Arrangement& arrangement) const {
  const std::byte* base = parts_[protocol::writable_arena].data();
  std::optional<uint64_t> damaged;
  for (const protocol::Placement& place : placements_of(arrangement)) {
    if (place.arena != protocol::writable_arena) continue;
    each_band(place, arrangement.calls, [&](uint64_t begin, uint64_t end) {
      const std::byte* found = std::find_if(base + begin, base + end, [&](std::byte value) {
        return value != static_cast<std::byte>(arrangement.poison);
      });
      if (found != base + end && !damaged) damaged = found - base;
    });
  }
  return damaged;
}

}  // namespace opsmith
