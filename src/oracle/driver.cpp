// Answers the worker's questions with the user's reference. It is compiled with reference.cpp once for each
// type of op::real: double, float, and with OPSMITH_SCALAR a Variable over either.

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <new>
#include <type_traits>

#include "op.h"
#include "question.h"
#include "resources.h"

namespace opsmith::oracle {
namespace {

constexpr bool real_is_double = std::is_same_v<op::real, double>;
constexpr bool differentiates = std::is_class_v<op::real>;

/// One call of the reference: its part of the shared buffer, and the tensors as the reference sees them.
class Call {
 public:
  /// Tensors that the reference cannot use where they are get a place in `scratch`.
  Call(const Question& question, char* buffer, uint64_t index, Pages<char>& scratch)
      : question(question), index(index), buffer_(buffer) {
    uint64_t bytes = 0;
    for (uint64_t i = 0; i < question.tensor_count; ++i) bytes += scratch_bytes(question.tensors[i]);
    scratch.reserve(bytes);
    char* unused = scratch.data();
    for (uint64_t i = 0; i < question.tensor_count; ++i) {
      const Slot& slot = question.tensors[i];
      if (slot.offset != nowhere) fields_[i] = is_copied(slot) ? unused : shared<char>(slot, slot.offset);
      unused += scratch_bytes(slot);
    }
    memcpy(static_cast<void*>(fields_ + question.tensor_count), question.scalars,
           question.scalar_count * sizeof question.scalars[0]);
  }

  template <class T>
  T* shared(const Slot& slot, uint64_t offset) const {
    return reinterpret_cast<T*>(buffer_ + offset + index * slot.count * slot.element_bytes);
  }
  op::real* reals(uint64_t tensor) const { return reinterpret_cast<op::real*>(fields_[tensor]); }

  void load_inputs() const { load(false); }

  /// Starts from the buffer's outputs each time, since a gradient runs the reference more than once.
  void run_reference() const {
    load(true);
    reference(__builtin_bit_cast(op::Args, fields_));
  }

  static bool is_copied(const Slot& slot) {
    if (slot.offset == nowhere) return false;
    return slot.is_floating != 0 ? !real_is_double : differentiates && slot.is_written != 0;
  }

  const Question& question;
  const uint64_t index;

 private:
  /// Whole cache lines, and at least one, as an empty tensor is still not null.
  static uint64_t scratch_bytes(const Slot& slot) {
    constexpr uint64_t line = 64;
    const uint64_t bytes = slot.count * (slot.is_floating != 0 ? sizeof(op::real) : slot.element_bytes);
    return is_copied(slot) ? (bytes / line + 1) * line : 0;
  }

  void load(bool written) const {
    for (uint64_t i = 0; i < question.tensor_count; ++i) {
      const Slot& slot = question.tensors[i];
      if (!is_copied(slot) || (slot.is_written != 0) != written) continue;
      if (slot.is_floating == 0) {
        memcpy(fields_[i], shared<char>(slot, slot.offset), slot.count * slot.element_bytes);
        continue;
      }
      const double* values = shared<double>(slot, slot.offset);
      op::real* copy = reals(i);
      for (uint64_t j = 0, count = slot.count; j < count; ++j) copy[j] = static_cast<op::real>(values[j]);
    }
  }

  char* buffer_;
  /// Every field of op::Args takes 8 bytes: first the tensors, then the scalars.
  char* fields_[sizeof(op::Args) / sizeof(char*)] = {};
};

#ifdef OPSMITH_SCALAR

/// A draw with mean 0 and variance 1, as the sum of four uniform ones. <random> would slow every operator's first
/// build.
double nearly_normal(uint64_t seed) {
  uint64_t bits = seed * 0x9E3779B97F4A7C15U;
  for (int round = 0; round < 2; ++round) bits = (bits ^ (bits >> 32U)) * 0xBF58476D1CE4E5B9U;
  bits ^= bits >> 32U;
  double sum = 0;
  for (int part = 0; part < 4; ++part, bits >>= 16U) sum += static_cast<double>(bits & 0xFFFFU) / 0xFFFF - 0.5;
  return sum * __builtin_sqrt(3);
}

/// Visits each element that has a gradient, of the outputs or of the inputs, with its place in the buffer.
template <class Visit>
void each_gradient(const Call& call, bool of_outputs, const Visit& visit) {
  for (uint64_t i = 0; i < call.question.tensor_count; ++i) {
    const Slot& slot = call.question.tensors[i];
    if (slot.gradient_offset == nowhere || (slot.is_written != 0) != of_outputs) continue;
    auto* gradient = call.shared<double>(slot, slot.gradient_offset);
    for (uint64_t j = 0; j < slot.count; ++j) visit(call.reals(i)[j], gradient[j]);
  }
}

std::vector<Tape<Scalar>::Seed> list_seeds(const Call& call) {
  uint64_t count = 0;
  each_gradient(call, true, [&](const Variable&, double) { ++count; });
  std::vector<Tape<Scalar>::Seed> seeds;
  seeds.reserve(count);
  each_gradient(call, true, [&](const Variable& output, double upstream) {
    seeds.push_back({output.id, static_cast<Scalar>(upstream)});
  });
  return seeds;
}

void answer(const Call& call) {
  call.load_inputs();
  uint64_t leaves = 0;
  each_gradient(call, false, [&](Variable& input, double&) { input.id = ++leaves; });
  tape.differentiate(leaves, [&] { call.run_reference(); }, [&] { return list_seeds(call); });
  each_gradient(call, false, [&](const Variable& input, double& gradient) {
    const auto [value, squares] = tape.adjoint_of_leaf(input.id);
    gradient = value;
    if (call.question.noise == 0) return;
    gradient += call.question.noise * __builtin_sqrt(squares) *
                nearly_normal(call.question.noise_seed + (call.index << 40U) + input.id);
  });
}

#else

void answer(const Call& call) {
  call.load_inputs();
  call.run_reference();
  for (uint64_t i = 0; i < call.question.tensor_count; ++i) {
    const Slot& slot = call.question.tensors[i];
    if (!Call::is_copied(slot) || slot.is_written == 0) continue;
    auto* results = call.shared<double>(slot, slot.offset);
    const op::real* copy = call.reals(i);
    for (uint64_t j = 0; j < slot.count; ++j) results[j] = copy[j];
  }
}

#endif

/// The worker's buffer. It stays mapped from one question to the next, until a question needs more of it.
class SharedBuffer {
 public:
  char* first_bytes(uint64_t bytes) {
    if (bytes > bytes_) {
      if (memory_ != nullptr) munmap(memory_, bytes_);
      memory_ = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, buffer_fd, 0);
      if (memory_ == MAP_FAILED) exit_unavailable("mmap");
      bytes_ = bytes;
    }
    return static_cast<char*>(memory_);
  }

 private:
  void* memory_ = nullptr;
  uint64_t bytes_ = 0;
};

}  // namespace
}  // namespace opsmith::oracle

int main() {
  using namespace opsmith::oracle;
  std::set_new_handler([] { exit_unavailable("operator new"); });
  static Question question;
  SharedBuffer buffer;
  Pages<char> scratch(Forks::get_a_copy);
  while (read(question_fd, &question, sizeof question) == sizeof question) {
    char* memory = buffer.first_bytes(question.buffer_bytes);
    for (uint64_t index = 0; index < question.calls; ++index) answer(Call(question, memory, index, scratch));
    if (write(question_fd, "", 1) != 1) return 1;
  }
}
