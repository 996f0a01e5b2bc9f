#pragma once

#include <array>

#include "measure/truth/compare.h"
#include "measure/truth/truth.h"
#include "runner/protocol.h"

namespace opsmith {

/// Where the tensors of the calls that a trial makes at once lie: each between guard pages, with guard bands between
/// the calls' slices. A tensor touches only one of its guard pages, so the trials take turns.
protocol::Arrangement arrange_trial(const Trial& trial, size_t calls_at_once, bool against_front, uint8_t poison);

/// One of `count` equal stretches of each tensor, as a static schedule gives them to threads.
struct Share {
  size_t index = 0;
  size_t count = 1;
};

/// The memory that the worker shares with runners: one part that they can only read, and one for outputs.
/// Touch it only while they are stopped.
class Arena {
 public:
  /// Large enough for any of the plans' trials.
  explicit Arena(const std::vector<TrialPlan>& plans);

  int fd(int part) const { return fds_.at(part).get(); }
  size_t size() const { return parts_[0].size() + parts_[1].size(); }

  /// Wipes it if another process had it last, so that none finds another's inputs, results or notes.
  void hand_to(uint64_t process);
  /// Writes the inputs of the calls from `first_call` on, and poisons the outputs and the bands.
  void fill(const protocol::Arrangement& arrangement, const Truth& truth, size_t first_call, const Share& share = {});

  /// Brings the tensors of one part into this core's caches, which a large copy may go past.
  void read_through(const protocol::Arrangement& arrangement, int part, const Share& share) const;

  Slices output(const protocol::Arrangement& arrangement, const Trial& trial, size_t tensor) const;
  /// The offset in the writable part of a guard band's byte that has changed.
  std::optional<uint64_t> damaged_band(const protocol::Arrangement& arrangement) const;

 private:
  std::array<Fd, 2> fds_;
  std::array<Mapping, 2> parts_;
  uint64_t holder_ = 0;
};

}  // namespace opsmith
