#pragma once

// Reverse-mode differentiation of a computation of any length, on a tape of fixed size.
//
// A survey first runs the computation without recording. It finds each output's stretch: from the earliest operation
// that the output depends on, to the one that gives it. Then the computation is replayed in one of two ways.
//
// - In most operators the stretches are short, such as one row. A gradient is the sum of what each output
//   contributes, so the replay records on a ring, and stops to sweep whenever a group of outputs is complete. The
//   ring is only as long as the longest group, and so usually stays in the cache.
// - If some stretch is too long for that, as with a sum over everything, the computation is cut into windows that
//   fit the tape. Checkpoints record these from the last to the first, and this process sweeps each.

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include <algorithm>
#include <array>
#include <unordered_map>
#include <vector>

#include "checkpoints.h"
#include "resources.h"
#include "sweep.h"

namespace opsmith::oracle {

/// All are counts of operations.
struct TapeSizes {
  /// The most that are recorded at once. Each takes up to 48 bytes.
  uint64_t window = uint64_t{1} << 23U;
  /// Short stretches are swept together up to this length, which suits a second-level cache.
  uint64_t group = uint64_t{1} << 14U;
  /// The survey knows where a stretch begins only to within this many.
  uint64_t chunk = uint64_t{1} << 12U;
};

template <class Scalar>
class Tape {
 public:
  /// An output, and its upstream gradient.
  struct Seed {
    Id id;
    Scalar adjoint;
  };

  explicit Tape(TapeSizes sizes = {}) : sizes_(sizes) {}

  /// `compute` must do the same operations each time that it is called, on inputs whose ids are 1 to `leaves`. It may
  /// be called in a child process. `list_seeds` is called after the first time, and returns a vector of Seed.
  template <class Compute, class ListSeeds>
  void differentiate(uint64_t leaves, const Compute& compute, const ListSeeds& list_seeds) {
    if (first_ != 0) std::fill_n(adjoints_.data(), first_, Adjoint<Scalar>{});
    first_ = 1 + leaves + sweep_lookahead;
    adjoints_.reserve(first_ + sizes_.window);
    begin_pass(Pass::survey, nullptr);
    compute();
    end_ = next_;
    take_seeds(list_seeds());
    if (plan_groups()) {
      replay_on_ring(compute);
    } else {
      replay_in_windows(compute);
    }
    seeds_ = std::vector<Seed>();
  }

  /// Returns the id of an operation's result.
  Id record(Id left, Scalar by_left, Id right, Scalar by_right) {
    if ((left | right) == 0) return 0;
    if (__builtin_expect(next_ == pause_at_, 0)) pause();
    const Id id = next_++;
    if (recording_ == nullptr) return (std::max(std::max(left, right), age_) & ~id_mask) | id;
    recording_[id - recording_from_] = {left, right, by_left, by_right};
    return id;
  }

  Adjoint<Scalar> adjoint_of_leaf(Id leaf) const { return adjoints_[leaf]; }

 private:
  enum class Pass { survey, ring, windows };

  /// In the survey, an id's upper bits hold an age: that of the earliest chunk which the value depends on. Ages count
  /// down from `oldest`, and an input has none, so a result's age is the largest of its operands' and its own chunk's.
  static constexpr uint64_t id_bits = 38;
  static constexpr Id id_mask = (Id{1} << id_bits) - 1;
  static constexpr uint64_t oldest = ~Id{0} >> id_bits;

  /// Operations that are swept together, with the seeds up to `seeds_end` that no earlier group has.
  struct Group {
    Id begin, end;
    uint64_t seeds_end;
  };

  /// Adjoints that are owed to the results of an earlier window. These are few, but often lie side by side.
  static constexpr uint64_t block_size = 8;
  using Debts = std::unordered_map<uint64_t, std::array<Adjoint<Scalar>, block_size>>;

  [[noreturn]] static void refuse_reference(const char* cause) {
    fprintf(stderr, "the reference %s\n", cause);
    abort();
  }

  void begin_pass(Pass pass, Node<Scalar>* recording) {
    pass_ = pass;
    recording_ = recording;
    next_ = pause_at_ = recording_from_ = first_;
    age_ = 0;
  }

  /// Called before the operation `pause_at_`, which it must move on.
  __attribute__((noinline)) void pause() {
    switch (pass_) {
      case Pass::survey: return begin_chunk();
      case Pass::ring: return turn_ring();
      case Pass::windows: return begin_window();
    }
  }

  void begin_chunk() {
    const uint64_t chunk = (next_ - first_) / sizes_.chunk;
    pause_at_ = next_ + sizes_.chunk;
    if (chunk >= oldest || pause_at_ > id_mask) refuse_reference("has too many operations to differentiate");
    age_ = (oldest - chunk) << id_bits;
  }

  static Id result_of(const Seed& seed) { return seed.id & id_mask; }
  Id stretch_begin(const Seed& seed) const { return first_ + (oldest - (seed.id >> id_bits)) * sizes_.chunk; }
  void plant(const Seed& seed, Id place) { adjoints_[place].add({1, 1}, seed.adjoint); }

  /// Keeps the seeds in the order of their operations. An output that is a constant or an input needs no sweep.
  void take_seeds(std::vector<Seed> seeds) {
    seeds_ = std::move(seeds);
    for (const Seed& seed : seeds_) {
      if (seed.id < first_) plant(seed, seed.id);
    }
    std::erase_if(seeds_, [&](const Seed& seed) { return seed.id < first_; });
    const auto is_earlier = [](const Seed& a, const Seed& b) { return result_of(a) < result_of(b); };
    if (!std::is_sorted(seeds_.begin(), seeds_.end(), is_earlier)) std::sort(seeds_.begin(), seeds_.end(), is_earlier);
  }

  /// False if a stretch is too long for the ring.
  bool plan_groups() {
    groups_.clear();
    // With longer stretches, each group might advance by one output and sweep a whole tape for it.
    const uint64_t longest_stretch = end_ - first_ <= sizes_.window ? sizes_.window : sizes_.window / 2;
    for (uint64_t index = 0; index < seeds_.size(); ++index) {
      Group group{stretch_begin(seeds_[index]), result_of(seeds_[index]) + 1, index + 1};
      if (group.end - group.begin > longest_stretch) return false;
      // Operations that two groups share would be swept twice, so such groups are merged while they fit.
      while (!groups_.empty()) {
        const Id begin = std::min(group.begin, groups_.back().begin);
        const bool shares_operations = group.begin + sizes_.chunk < groups_.back().end;
        if (group.end - begin > (shares_operations ? sizes_.window : sizes_.group)) break;
        group.begin = begin;
        groups_.pop_back();
      }
      groups_.push_back(group);
    }
    return true;
  }

  /// On the ring, ids are used again in each lap, so that they index the nodes and the adjoints directly.
  template <class Compute>
  void replay_on_ring(const Compute& compute) {
    if (groups_.empty()) return;
    ring_size_ = lap_offset_ = groups_done_ = seeds_done_ = 0;
    for (const Group& group : groups_) ring_size_ = std::max(ring_size_, group.end - group.begin);
    ring_.reserve(sizes_.window);
    begin_pass(Pass::ring, ring_.data());
    compute();
    if (next_ + lap_offset_ != end_) refuse_reference("did other operations when it was called again");
    turn_ring();
  }

  void turn_ring() {
    for (; groups_done_ < groups_.size() && groups_[groups_done_].end == next_ + lap_offset_; ++groups_done_)
      sweep_group(groups_[groups_done_]);
    if (next_ == first_ + ring_size_) {
      next_ = first_;
      lap_offset_ += ring_size_;
    }
    pause_at_ = first_ + ring_size_;
    if (groups_done_ < groups_.size()) pause_at_ = std::min(pause_at_, groups_[groups_done_].end - lap_offset_);
  }

  /// The group has just ended, and may have begun in the lap before.
  void sweep_group(const Group& group) {
    const auto on_ring = [&](Id id) { return id - lap_offset_ + (id < first_ + lap_offset_ ? ring_size_ : 0); };
    for (; seeds_done_ < group.seeds_end; ++seeds_done_)
      plant(seeds_[seeds_done_], on_ring(result_of(seeds_[seeds_done_])));
    const auto adjoint_of = [adjoints = adjoints_.data()](Id id) -> Adjoint<Scalar>& { return adjoints[id]; };
    const Id begin = on_ring(group.begin);
    const bool wraps = begin >= next_;
    if (wraps) sweep(ring_.data(), first_, next_, adjoint_of);
    sweep(&ring_[begin - first_], begin, wraps ? first_ + ring_size_ : next_, adjoint_of);
  }

  template <class Compute>
  void replay_in_windows(const Compute& compute) {
    const uint64_t windows = (end_ - first_ + sizes_.window - 1) / sizes_.window;
    window_.reserve(sizes_.window);
    if (checkpoints_.start(windows)) {
      begin_pass(Pass::windows, nullptr);
      compute();
      checkpoints_.hand_over();
    }
    for (std::vector<Debts> debts(windows); !debts.empty(); debts.pop_back()) {
      checkpoints_.request_window();
      sweep_last_window(debts);
    }
    checkpoints_.finish();
  }

  /// In a checkpoint.
  void begin_window() {
    if (recording_ != nullptr) checkpoints_.hand_over();
    if (checkpoints_.reach((next_ - first_) / sizes_.window)) {
      window_.map_now();
      recording_ = window_.data();
    }
    recording_from_ = next_;
    pause_at_ = next_ + sizes_.window;
  }

  /// `debts` has an entry for each window that is still to be swept.
  void sweep_last_window(std::vector<Debts>& debts) {
    const uint64_t offset = (debts.size() - 1) * sizes_.window;
    const Id begin = first_ + offset;
    for (const auto& [block, owed] : debts.back()) {
      for (uint64_t i = 0; i < block_size; ++i) {
        // A block that straddles two windows has an entry in each, with zeros for the other's ids.
        const Id id = block * block_size + i;
        if (id >= begin && id < begin + sizes_.window) adjoints_[id - offset] = owed[i];
      }
    }
    for (; !seeds_.empty() && result_of(seeds_.back()) >= begin; seeds_.pop_back())
      plant(seeds_.back(), result_of(seeds_.back()) - offset);
    const auto adjoint_of = [=, this, &debts, first = first_, adjoints = adjoints_.data()](Id id) -> Adjoint<Scalar>& {
      if (id >= begin) return adjoints[id - offset];
      return id < first ? adjoints[id] : debt_to(id, debts);
    };
    sweep(window_.data(), begin, std::min(end_, begin + sizes_.window), adjoint_of);
  }

  __attribute__((noinline)) Adjoint<Scalar>& debt_to(Id id, std::vector<Debts>& debts) const {
    return debts[(id - first_) / sizes_.window][id / block_size][id % block_size];
  }

  TapeSizes sizes_;
  Id first_ = 0;  ///< the first operation
  Id end_ = 0;    ///< past the last, by the survey
  std::vector<Seed> seeds_;
  /// Those of the inputs, and then those of the ring or of one window, which every sweep leaves as zeros.
  Pages<Adjoint<Scalar>> adjoints_{Forks::get_nothing};

  // The pass in progress.
  Pass pass_ = Pass::survey;
  Id next_ = 0;
  Id pause_at_ = 0;
  Id age_ = 0;
  Node<Scalar>* recording_ = nullptr;  ///< where the operation `recording_from_` goes; null to record nothing
  Id recording_from_ = 0;

  // The replay on a ring.
  Pages<Node<Scalar>> ring_{Forks::get_nothing};
  std::vector<Group> groups_;
  uint64_t ring_size_ = 0;
  uint64_t lap_offset_ = 0;  ///< from an id in this lap to the same operation's in the survey
  uint64_t groups_done_ = 0;
  uint64_t seeds_done_ = 0;

  // The replay in windows.
  Pages<Node<Scalar>> window_{Forks::share};
  Checkpoints checkpoints_;
};

}  // namespace opsmith::oracle
