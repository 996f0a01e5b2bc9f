#pragma once

// Reverse-mode differentiation in bounded memory. Only one window of operations is on the tape at a time.
// When a computation outgrows the first, the process runs on without recording and forks a stopped
// checkpoint at the start of each later window. These are woken last to first: each records its own window,
// sweeps it, and leaves what it owes to earlier ones in shared memory. The cost is one more forward pass.

#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <vector>

namespace opsmith::oracle {

template <class Scalar>
class Tape {
 public:
  /// 0 is a constant, 1 to `leaves` are the inputs, and operations follow.
  using Id = uint64_t;
  struct Seed {
    Id id;
    Scalar adjoint;
  };

  /// `squares` adds up the squares of the terms that `value` adds. So it keeps their size where they cancel, and
  /// rounding errors are in proportion to its root in whatever order a kernel does the sums.
  struct Adjoint {
    Scalar value;
    double squares;
    void operator+=(const Adjoint& other) {
      value += other.value;
      squares += other.squares;
    }
    Adjoint times(Scalar factor) const { return {value * factor, squares * factor * factor}; }
  };

  explicit Tape(uint64_t window) : window_(window) { map_window(); }

  void start(uint64_t leaves) {
    memset(owed_, 0, first_ * sizeof(Adjoint));  // the last computation's leaves
    first_ = begin_ = next_ = (leaves / chunk + 1) * chunk;
    end_ = begin_ + window_;
    recording_ = true;
  }

  Id record(Id left, Scalar by_left, Id right, Scalar by_right) {
    if ((left | right) == 0) return 0;
    if (next_ == end_) leave_window();
    if (recording_) nodes_[next_ - begin_] = {left, right, by_left, by_right};
    return next_++;
  }

  /// Call when the computation has ended, before anything that only the first process may do.
  void end_forward() {
    if (is_checkpoint_) finish_checkpoint();
  }

  void propagate(std::vector<Seed>& seeds) {
    if (!checkpoints_.empty())
      std::sort(seeds.begin(), seeds.end(), [](const Seed& a, const Seed& b) { return a.id < b.id; });
    for (; !checkpoints_.empty(); checkpoints_.pop_back()) {
      const Id begin = first_ + checkpoints_.size() * window_;
      for (; !seeds.empty() && seeds.back().id >= begin; seeds.pop_back()) plant(seeds.back());
      int status = 0;
      waitpid(checkpoints_.back(), &status, WUNTRACED);
      kill(checkpoints_.back(), SIGCONT);
      if (waitpid(checkpoints_.back(), &status, 0) < 0 || status != 0) fail("a checkpoint failed");
      madvise(owed_ + begin, window_ * sizeof(Adjoint), MADV_REMOVE);
    }
    for (const Seed& seed : seeds) plant(seed);
    sweep(first_, std::min(next_, first_ + window_));
  }

  Adjoint adjoint_of_leaf(Id leaf) const { return owed_[leaf]; }

 private:
  struct Node {
    Id left, right;
    Scalar by_left, by_right;
  };
  /// The unit in which shared adjoints are marked as touched, so that the rest never gets memory.
  static constexpr uint64_t chunk = 1024;
  static constexpr uint64_t max_operations = uint64_t{1} << 38U;

  [[noreturn]] static void fail(const char* cause) {
    perror(cause);
    _exit(1);
  }

  template <class T>
  static T* map(uint64_t count, int sharing) {
    void* memory =
        mmap(nullptr, count * sizeof(T), PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED) fail("mmap");
    if (sharing == MAP_PRIVATE) {
      madvise(memory, count * sizeof(T), MADV_HUGEPAGE);
      madvise(memory, count * sizeof(T), MADV_DONTFORK);
    }
    return static_cast<T*>(memory);
  }

  void map_window() {
    nodes_ = map<Node>(window_, MAP_PRIVATE);
    adjoints_ = map<Adjoint>(window_, MAP_PRIVATE);
  }

  __attribute__((noinline)) void leave_window() {
    if (is_checkpoint_) finish_checkpoint();
    begin_ = end_;
    end_ += window_;
    if (end_ > max_operations) fail("too many operations");
    const pid_t child = fork();
    if (child < 0) fail("fork");
    recording_ = is_checkpoint_ = child == 0;
    if (child > 0) {
      checkpoints_.push_back(child);
      return;
    }
    raise(SIGSTOP);
    map_window();
  }

  [[noreturn]] void finish_checkpoint() {
    sweep(begin_, next_);
    _exit(0);
  }

  void owe(Id id, Adjoint amount) {
    owed_[id] += amount;
    if (id >= first_) touched_[id / chunk] = true;
  }

  void plant(const Seed& seed) { owe(seed.id, Adjoint{1, 1}.times(seed.adjoint)); }

  void sweep(Id begin, Id end) {
    memset(adjoints_, 0, (end - begin) * sizeof(Adjoint));
    for (Id at = begin; at < end; at += chunk) {
      if (!touched_[at / chunk]) continue;
      const uint64_t bytes = std::min(chunk, end - at) * sizeof(Adjoint);
      memcpy(adjoints_ + (at - begin), owed_ + at, bytes);
      memset(owed_ + at, 0, bytes);
      touched_[at / chunk] = false;
    }
    const auto pass_on = [&](Id id, Adjoint amount) {
      if (id >= begin) {
        adjoints_[id - begin] += amount;
      } else if (id != 0) {
        owe(id, amount);
      }
    };
    for (uint64_t i = end - begin; i-- > 0;) {
      // An unused result passes on nothing, even where its derivative is infinite.
      const Adjoint adjoint = adjoints_[i];
      if (adjoint.value == 0 && adjoint.squares == 0) continue;
      pass_on(nodes_[i].left, adjoint.times(nodes_[i].by_left));
      pass_on(nodes_[i].right, adjoint.times(nodes_[i].by_right));
    }
  }

  uint64_t window_;
  Node* nodes_ = nullptr;
  Adjoint* adjoints_ = nullptr;
  Adjoint* owed_ = map<Adjoint>(max_operations, MAP_SHARED);
  bool* touched_ = map<bool>(max_operations / chunk, MAP_SHARED);
  Id first_ = 0;
  Id begin_ = 0;
  Id end_ = 0;
  Id next_ = 0;
  bool recording_ = false;
  bool is_checkpoint_ = false;
  std::vector<pid_t> checkpoints_;
};

}  // namespace opsmith::oracle
