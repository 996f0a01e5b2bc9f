// Answers the worker's questions with the user's reference. It is compiled with reference.cpp once for each
// type of op::real: double, float, and with OPSMITH_SCALAR a Variable over either.

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <vector>

#include "op.h"
#include "question.h"

namespace opsmith::oracle {
namespace {

using Tensors = std::vector<std::vector<op::real>>;

/// One call's part of the shared buffer.
struct Call {
  const Question& question;
  char* buffer;
  uint64_t index;

  char* place(const Slot& slot, uint64_t offset) const {
    return buffer + offset + index * slot.count * slot.element_bytes;
  }
  double* reals(const Slot& slot, uint64_t offset) const { return reinterpret_cast<double*>(place(slot, offset)); }
};

void load_reals(const Call& call, Tensors& tensors) {
  for (uint64_t i = 0; i < tensors.size(); ++i) {
    const Slot& slot = call.question.tensors[i];
    if (slot.offset == nowhere || slot.is_floating == 0) continue;
    tensors[i].reserve(slot.count + 1);  // an empty tensor is still not null
    tensors[i].assign(call.reals(slot, slot.offset), call.reals(slot, slot.offset) + slot.count);
  }
}

void call_reference(const Call& call, Tensors& tensors) {
  uint64_t fields[sizeof(op::Args) / 8] = {};
  for (uint64_t i = 0; i < tensors.size(); ++i) {
    const Slot& slot = call.question.tensors[i];
    if (slot.offset == nowhere) continue;
    fields[i] = slot.is_floating != 0 ? reinterpret_cast<uint64_t>(tensors[i].data())
                                      : reinterpret_cast<uint64_t>(call.place(slot, slot.offset));
  }
  memcpy(fields + tensors.size(), call.question.scalars, call.question.scalar_count * 8);
  reference(__builtin_bit_cast(op::Args, fields));
}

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
void each_gradient(const Call& call, Tensors& tensors, bool of_outputs, const Visit& visit) {
  for (uint64_t i = 0; i < tensors.size(); ++i) {
    const Slot& slot = call.question.tensors[i];
    if (slot.gradient_offset == nowhere || (slot.is_written != 0) != of_outputs) continue;
    double* gradient = call.reals(slot, slot.gradient_offset);
    for (uint64_t j = 0; j < slot.count; ++j) visit(tensors[i][j], gradient[j]);
  }
}

void answer(const Call& call, Tensors& tensors) {
  load_reals(call, tensors);
  uint64_t leaves = 0;
  each_gradient(call, tensors, false, [&](Variable& input, double&) { input.id = ++leaves; });
  tape.start(leaves);
  call_reference(call, tensors);
  tape.end_forward();
  std::vector<Tape<Scalar>::Seed> seeds;
  each_gradient(call, tensors, true, [&](const Variable& output, double upstream) {
    seeds.push_back({output.id, static_cast<Scalar>(upstream)});
  });
  tape.propagate(seeds);
  each_gradient(call, tensors, false, [&](const Variable& input, double& gradient) {
    const auto [value, squares] = tape.adjoint_of_leaf(input.id);
    gradient = value;
    if (call.question.noise == 0) return;
    gradient += call.question.noise * __builtin_sqrt(squares) *
                nearly_normal(call.question.noise_seed + (call.index << 40U) + input.id);
  });
}

#else

void answer(const Call& call, Tensors& tensors) {
  load_reals(call, tensors);
  call_reference(call, tensors);
  for (uint64_t i = 0; i < tensors.size(); ++i) {
    const Slot& slot = call.question.tensors[i];
    if (slot.offset == nowhere || slot.is_floating == 0 || slot.is_written == 0) continue;
    double* results = call.reals(slot, slot.offset);
    for (uint64_t j = 0; j < slot.count; ++j) results[j] = tensors[i][j];
  }
}

#endif

}  // namespace
}  // namespace opsmith::oracle

int main() {
  using namespace opsmith::oracle;
  static Question question;
  Tensors tensors;
  while (read(question_fd, &question, sizeof question) == sizeof question) {
    void* buffer =
        mmap(nullptr, question.buffer_bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, buffer_fd, 0);
    if (buffer == MAP_FAILED) return 1;
    tensors.resize(question.tensor_count);
    for (uint64_t index = 0; index < question.calls; ++index)
      answer({question, static_cast<char*>(buffer), index}, tensors);
    munmap(buffer, question.buffer_bytes);
    if (write(question_fd, "", 1) != 1) return 1;
  }
}
