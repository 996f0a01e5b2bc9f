#pragma once

#include <map>
#include <memory>
#include <span>
#include <vector>

#include "measure/cache/lease.h"
#include "measure/truth/reference.h"
#include "measure/truth/truth.h"
#include "oracle/question.h"

namespace opsmith {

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

  /// Copies in one of the inputs of the trial that was arranged.
  void load(const Truth& truth, size_t tensor) const;

  /// The elements of one of the trial's own tensors, for all its calls.
  std::byte* elements(const TensorLayout& layout) const;
  std::span<double> reals(const TensorLayout& layout) const;
  /// The same for the forward output whose gradient `layout` is.
  std::span<double> forward_reals(const TensorLayout& layout) const;

  /// Rounding error to add to a gradient, relative to the terms that it sums.
  struct Noise {
    double size = 0;
    uint64_t seed = 0;
  };

  /// Zeroes what is only written, then evaluates, and gives way to any timing meanwhile. Returns the seconds that the
  /// reference worked. A crash or a hang is an Error.
  double evaluate(Direction direction, Arithmetic arithmetic, const Noise& noise, Lease& lease);

  /// The seconds that one call takes in the trial's dtype, for a reference that is timed by its own programs. They stay
  /// stopped until the next question, so that their idle threads disturb nobody. `lease` is null inside a timing.
  double time(Direction direction, Lease* lease);

 private:
  struct Child;
  struct Answer {
    std::string text;
    double seconds = 0;
  };

  Child& child(Direction direction, Arithmetic arithmetic);
  Answer ask(Direction direction, Arithmetic arithmetic, Lease* lease);

  const Operator& op_;
  const OraclePrograms& programs_;
  Fd buffer_fd_ = memory_file("");
  Mapping buffer_;
  oracle::Question question_;
  const Trial* trial_ = nullptr;
  std::map<size_t, std::unique_ptr<Child>> children_;  ///< by their program
};

}  // namespace opsmith
