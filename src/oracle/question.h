#pragma once

// What the worker asks of a program that evaluates the reference. The program reads a Question on
// question_fd, works on the memory of buffer_fd, and writes one byte back. PyTorch's helper may answer with JSON
// instead: its times, or what went wrong. opsmith_torch/question.py mirrors these structs. A program that the
// machine refuses memory or a process exits with EX_UNAVAILABLE, which is no fault of the reference.

#include <stdint.h>

namespace opsmith::oracle {

constexpr int question_fd = 3;
constexpr int buffer_fd = 4;
constexpr uint64_t nowhere = ~uint64_t{0};

/// A forward tensor, for every call, one after the other. Floating ones are doubles.
struct Slot {
  uint64_t offset = nowhere;           ///< nowhere: the pointer is null
  uint64_t gradient_offset = nowhere;  ///< read for an output, written for an input
  uint64_t count = 0;                  ///< in one call
  uint64_t element_bytes = 0;
  uint64_t is_floating = 0;
  uint64_t is_written = 0;
  uint64_t rank = 0;
  uint64_t shape[8] = {};
};

struct Question {
  uint64_t buffer_bytes = 0;
  uint64_t calls = 0;
  double noise = 0;  ///< the rounding error to add to a gradient, relative to the terms that it sums
  uint64_t noise_seed = 0;
  uint64_t scalar_count = 0;
  uint64_t tensor_count = 0;
  // For a program that serves in every way.
  uint64_t wants_gradient = 0;
  uint64_t wants_fp32 = 0;
  char timed_dtype[8] = {};  ///< if not empty: time the calls in this dtype, and write nothing
  uint64_t scalars[64] = {};
  Slot tensors[192];
};

}  // namespace opsmith::oracle
