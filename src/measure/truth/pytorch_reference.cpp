// A reference that is a PyTorch module. One program, opsmith_torch.oracle, answers every question about it.

#include <fmt/core.h>

#include <algorithm>

#include "measure/cache/cache.h"
#include "measure/truth/python_helper.h"
#include "measure/truth/reference.h"
#include "util/base/hash.h"
#include "util/data/json.h"
#include "util/source/without_comments.h"

namespace opsmith {
namespace {

class PytorchOracle : public OraclePrograms {
 public:
  PytorchOracle(const Operator& op, SandboxKind sandbox, int threads, const HelperRights& rights = {}) {
    write_file(folder_.path() / "model.py", op.files.at(op.reference));
    write_json(folder_.path() / "operator.json", python_description(op, Direction::forward));
    const Strings arguments{"/model/model.py", "/model/operator.json",
                            rights.inductor_cache.empty() ? "eager" : "compiled", rights.device};
    command_ = helper_command("oracle", arguments, folder_.path(), sandbox, rights);
    command_.environment["OMP_NUM_THREADS"] = std::to_string(threads);
  }

  size_t program_for(Direction /*direction*/, Arithmetic /*arithmetic*/) const override { return 0; }

  Command command(size_t /*program*/) const override { return command_; }

  double seconds_to_start() const override { return 300; }

  [[noreturn]] void throw_no_answer(const std::string& ending, const TrialId& trial) const override {
    throw SurroundingsError(
        fmt::format("PyTorch {} at {}. Check that `{} -c 'import torch'` works, and that the case fits in memory.",
                    ending, trial.describe(), python_name()));
  }

 private:
  TempDir folder_{cache_scratch()};
  Command command_;
};

class PytorchReference : public Reference {
 public:
  explicit PytorchReference(const Operator& op) : op_(op) {}

  std::string identity() const override {
    return sha256_of_parts({python_without_comments(op_.files.at(op_.reference)), tree_sha256(helper_sources())});
  }

  std::unique_ptr<OraclePrograms> build(Direction /*direction*/, SandboxKind sandbox, int threads) const override {
    return std::make_unique<PytorchOracle>(op_, sandbox, threads);
  }

  /// Each copy costs seconds to start, which only a machine with cores to spare wins back.
  size_t oracles_for(size_t cores) const override {
    constexpr size_t cores_for_each = 4;
    return (cores + cores_for_each - 1) / cores_for_each;
  }

  Derivative derivative() const override { return Derivative::autograd; }

  /// PyTorch's own time says little: its arithmetic is far faster than plain loops, and its first call far slower.
  double seconds_in_plain_loops(const Trial& trial, double seconds) const override {
    constexpr double plain_flops_a_second = 2e9;
    constexpr double longest_believed_seconds = 0.5;
    return trial.tensors.flops * static_cast<double>(trial.calls) / plain_flops_a_second +
           std::min(seconds, longest_believed_seconds);
  }

  std::optional<FileTree> as_kernel(Dtype /*dtype*/) const override { return std::nullopt; }

  std::optional<std::string> module_source() const override { return op_.files.at(op_.reference); }

 private:
  const Operator& op_;
};

}  // namespace

std::unique_ptr<OraclePrograms> make_timing_oracle(const Operator& op, SandboxKind sandbox, int threads,
                                                   const HelperRights& rights) {
  return std::make_unique<PytorchOracle>(op, sandbox, threads, rights);
}

std::unique_ptr<Reference> make_pytorch_reference(const Operator& op) { return std::make_unique<PytorchReference>(op); }

}  // namespace opsmith
