#pragma once

// An oracle's large allocations, and how it ends when the machine refuses it something.

#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sysexits.h>
#include <unistd.h>

namespace opsmith::oracle {

/// For want of memory, processes or descriptors. The status tells the worker that the reference is not to blame.
[[noreturn]] inline void exit_unavailable(const char* cause) {
  fprintf(stderr, "oracle: %s failed\n", cause);
  _exit(EX_UNAVAILABLE);
}

/// Who else sees some pages, once the process has forked.
enum class Forks { get_nothing, get_a_copy, share };

/// An array that starts as zeros, and takes memory only where it is touched.
template <class T>
class Pages {
 public:
  explicit Pages(Forks forks) : forks_(forks) {}
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;
  ~Pages() { release(); }

  /// Growing loses the contents.
  void reserve(uint64_t count) {
    const uint64_t bytes = count * sizeof(T);
    if (bytes <= bytes_) return;
    release();
    const int sharing = forks_ == Forks::share ? MAP_SHARED : MAP_PRIVATE;
    memory_ = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory_ == MAP_FAILED) exit_unavailable("mmap");
    bytes_ = bytes;
    madvise(memory_, bytes, MADV_HUGEPAGE);
    if (forks_ == Forks::get_nothing) madvise(memory_, bytes, MADV_DONTFORK);
  }

  /// A child does not inherit the page tables of shared memory. This fills them far faster than a fault for each page.
  void map_now() const {
#ifdef MADV_POPULATE_READ
    madvise(memory_, bytes_, MADV_POPULATE_READ);
#endif
  }

  T* data() const { return static_cast<T*>(memory_); }
  T& operator[](uint64_t index) const { return data()[index]; }

 private:
  void release() {
    if (memory_ != nullptr) munmap(memory_, bytes_);
  }

  Forks forks_;
  void* memory_ = nullptr;
  uint64_t bytes_ = 0;
};

}  // namespace opsmith::oracle
