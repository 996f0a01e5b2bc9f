#pragma once

#include <memory>
#include <vector>

#include "measure/cache/lease.h"
#include "measure/worker/baseline.h"
#include "measure/worker/contest.h"
#include "measure/worker/contestant.h"

namespace opsmith {

/// All that is built and called for one dtype: the kernel with its sanitizer build, the baseline and the rival. Any of
/// them may be absent. With no kernel, it is the baseline that is under test.
class Lineup {
 public:
  /// `baseline` is null if it is not to run.
  Lineup(const Request& request, const Builder& builder, const Baseline* baseline, const TrialPlan& plan);

  /// What must be built. Each one's runner must be prepared before `start`, and its kernel before `check`.
  std::vector<KernelProgram*> programs() const;
  size_t arenas_needed() const;

  /// Makes the sides, and starts the processes that they will need.
  void start(const Reference& reference, const Venue& venue);

  /// Runs the checking passes and the sanitizer, sharing the lane.
  void check(const LeasedDevice& device);

  /// Whether the side under test, if there is one, was built and has had no fault.
  bool is_running() const { return sides_.empty() || sides_.front()->is_running(); }
  bool is_far_off() const { return !sides_.empty() && sides_.front()->is_far_off(); }

  void get_ready_for_timing() const;
  /// One for each listed case, or none if the side under test fails. The caller holds the lane.
  std::vector<TimingEvidence> time();

  /// What the target's profiler counts in one call of each listed case. The caller holds the lane.
  std::vector<std::optional<Counters>> profile() const;

  /// Adds this dtype's builds, trials and faults.
  void record(Evidence& evidence) const;
  /// The kernel's binary, or an empty string.
  std::string library() const { return kernel_program_ ? kernel_program_->binary().library : ""; }
  double seconds_in_baseline() const { return baseline_ ? baseline_->seconds_spent() : 0; }

 private:
  std::unique_ptr<KernelProgram> program(const Builder& builder, const FileTree& files, BuildOrder order) const;
  bool sanitizes_beside() const;
  /// One for each timed side but PyTorch, which has memory of its own.
  size_t timed_arenas() const;
  bool is_baseline_pytorch() const { return baseline_kind_ == BaselineKind::reference && !baseline_program_; }
  void sanitize(const LeasedDevice& device) const;
  void record_kernel(Evidence& evidence) const;
  void record_sanitizer(Evidence& evidence) const;
  void record_source(Evidence& evidence) const;

  const Request& request_;
  const Target& target_;
  Dtype dtype_;
  std::vector<Sizes> sizes_;  ///< that the programs are built for
  BaselineKind baseline_kind_;
  std::unique_ptr<KernelProgram> kernel_program_;
  std::unique_ptr<KernelProgram> sanitized_program_;
  std::unique_ptr<KernelProgram> baseline_program_;
  std::unique_ptr<KernelProgram> rival_program_;

  std::optional<Venue> venue_;
  std::unique_ptr<Contestant> kernel_;
  std::vector<std::unique_ptr<Contestant>> sanitized_;  ///< one for each tool
  std::unique_ptr<Side> baseline_;
  std::unique_ptr<Side> compiled_;  ///< the baseline under torch.compile, where it is PyTorch
  std::unique_ptr<Contestant> rival_;
  std::vector<Side*> sides_;  ///< those that are timed, the one under test first
  std::optional<Contest> contest_;
};

}  // namespace opsmith
