#pragma once

#include <memory>
#include <optional>
#include <string>

#include "measure/truth/plan.h"
#include "util/proc/sandbox.h"

namespace opsmith {

enum class Arithmetic { fp64, fp32 };

/// A reference that is ready to run, as programs that answer the questions of oracle/question.h.
class OraclePrograms {
 public:
  virtual ~OraclePrograms() = default;

  /// Which program answers such questions. One process of each serves them all.
  virtual size_t program_for(Direction direction, Arithmetic arithmetic) const = 0;
  /// Starts that program in its sandbox.
  virtual Command command(size_t program) const = 0;
  /// What any answer may take, beside the time for its work.
  virtual double seconds_to_start() const = 0;
  /// Throws the error for a program that gave no answer. `ending` is such as "crashed (signal 11)".
  [[noreturn]] virtual void throw_no_answer(const std::string& ending, const TrialId& trial) const = 0;
};

/// What an operator means, and its gradient: the file that `reference` names in op.yaml, in C++ or in PyTorch.
class Reference {
 public:
  enum class Derivative {
    /// Recorded from the reference's arithmetic. A cast drops it, so it is checked against finite differences.
    taped,
    /// The framework's own, which is the truth even past a detach(). Its rounding noise is drawn once for a whole
    /// sum, so one run tells little of it.
    autograd,
  };

  virtual ~Reference() = default;

  /// Changes with anything in the reference that could change the truth, and is known without compiling.
  virtual std::string identity() const = 0;

  /// A reference that does not compile is an InputError. `threads` is what each program may compute on.
  virtual std::unique_ptr<OraclePrograms> build(Direction direction, SandboxKind sandbox, int threads) const = 0;

  /// How many copies to run side by side.
  virtual size_t oracles_for(size_t cores) const = 0;

  virtual Derivative derivative() const = 0;

  /// How long plain loops would take over a trial for which the reference took `seconds`. A kernel's time limit
  /// follows from this.
  virtual double seconds_in_plain_loops(const Trial& trial, double seconds) const = 0;

  /// The reference as a forward kernel in C++, to time it as a baseline. Nothing if only its own programs can time it.
  virtual std::optional<FileTree> as_kernel(Dtype dtype) const = 0;

  /// The PyTorch module that an export stands in for, if the reference is one.
  virtual std::optional<std::string> module_source() const = 0;
};

/// Each keeps a pointer to `op`. The first chooses by the file's name.
std::unique_ptr<Reference> make_reference(const Operator& op);
std::unique_ptr<Reference> make_cpp_reference(const Operator& op);
std::unique_ptr<Reference> make_pytorch_reference(const Operator& op);

/// The reference's file, for messages.
fs::path reference_path(const Operator& op);

}  // namespace opsmith
