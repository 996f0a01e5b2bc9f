#pragma once

#include <array>
#include <memory>
#include <vector>

#include "measure/toolchain/toolchain.h"
#include "measure/truth/plan.h"
#include "oracle/question.h"

namespace opsmith {

enum class Arithmetic { fp64, fp32 };

/// The reference, built once for each way of running it. One that does not compile is an InputError.
/// A PyTorch reference is one program for all of them, which computes on `pytorch_threads`.
class OraclePrograms {
 public:
  OraclePrograms(const Operator& op, Direction direction, SandboxKind sandbox, int pytorch_threads = 1);
  /// Changes with anything that could change the truth, and is known without compiling.
  static std::string identity(const Operator& op);

  /// Starts with the executable, and holds what it needs to run in a sandbox.
  Command command(Direction direction, Arithmetic arithmetic) const;

 private:
  TempDir folder_{cache_scratch()};
  SandboxKind sandbox_;
  std::optional<Command> pytorch_;
};

/// Evaluates the reference on tensors in shared memory, in sandboxed processes that start on first use.
/// Floating tensors are doubles there, and the others have their own dtype. Use it from one thread.
class Oracle {
 public:
  Oracle(const Operator& op, const OraclePrograms& programs);
  Oracle(const Oracle&) = delete;
  Oracle& operator=(const Oracle&) = delete;
  ~Oracle();

  /// Makes room for the trial's tensors.
  void arrange(const Trial& trial, Direction direction);
  /// The elements of one of the trial's own tensors, for all its calls.
  std::byte* elements(const TensorLayout& layout) const;
  std::span<double> reals(const TensorLayout& layout) const;
  /// The same for the forward output whose gradient `layout` is.
  std::span<double> forward_reals(const TensorLayout& layout) const;

  /// Zeroes what is only written, then evaluates. A crash or a hang is an InputError.
  void evaluate(Direction direction, Arithmetic arithmetic, double noise = 0, uint64_t noise_seed = 0);
  /// Samples of a PyTorch reference's microseconds a call, in the trial's dtype.
  std::vector<double> time(Direction direction);

 private:
  struct Child;
  Child& child(Direction direction, Arithmetic arithmetic);
  std::string ask(Direction direction, Arithmetic arithmetic);

  const Operator& op_;
  const OraclePrograms& programs_;
  Fd buffer_fd_ = memory_file("");
  Mapping buffer_;
  oracle::Question question_;
  const Trial* trial_ = nullptr;
  std::array<std::unique_ptr<Child>, 4> children_;
};

}  // namespace opsmith
