#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "gates/core_gates.h"
#include "op/case.h"

namespace opsmith {
namespace {

struct FaultWords {
  const char* reason;
  const char* remedy;
};

/// In the order of Fault::Kind.
constexpr std::array<FaultWords, 15> fault_words{{
    {"LOAD_FAILED", "Define every function that the kernel calls."},
    {"CRASHED", "Check indices, the alignment of vector loads, divisions by a size, and large arrays on the stack."},
    {"EXITED", "The kernel must return; nothing that it prints or exits with is read."},
    {"TIMED_OUT", "Look for a loop or a wait that never ends at these sizes."},
    {"OUT_OF_BOUNDS", "Handle the last partial vector or tile without touching memory outside the tensor."},
    {"INPUT_MODIFIED", "Inputs are read-only. For scratch memory, export workspace_bytes."},
    {"OUT_OF_MEMORY", "Allocate less, and free what each call allocates."},
    {"TOO_MANY_THREADS", "Use about one thread for each core."},
    {"OUTPUT_FLOOD", "Remove the printing."},
    {"FORBIDDEN_SYSCALL", "A kernel only computes: no processes, sockets, timers or files."},
    {"PROTOCOL_BROKEN", "Leave alone the file descriptors that the kernel did not open."},
    {"SANITIZER_REPORT", "Mend the line that the report names, even if the results look right."},
    {"DEVICE_ERROR", "Check indices, alignment, and the sizes of the grid, the block and on-chip memory."},
    {"HOST_TOUCHED_DEVICE", "The pointers in op::Args are device memory. Read and write them only in device code."},
    {"WORK_OFF_THE_CLOCK", "Host code may run only inside the call: no threads, callbacks, timers or handlers."},
}};

Verdict fault_verdict(const Fault& fault) {
  const FaultWords& words = fault_words.at(static_cast<size_t>(fault.kind));
  std::string when = fault.kind == Fault::Kind::sanitizer_report ? "With the sanitizer" : "While loading";
  if (fault.trial) when = "At " + fault.trial->describe();
  return Verdict::fail(words.reason, fmt::format("{}: {}\n{}", when, trim(fault.detail), words.remedy), fault.trial);
}

Verdict judge_execution(const GateInput& input) {
  if (input.evidence.fault) return fault_verdict(*input.evidence.fault);
  return input.evidence.trials.empty() ? lacks_evidence("the kernel was not called") : Verdict::pass();
}

Verdict judge_sanitizer(const GateInput& input) {
  if (input.target.compiler.sanitizer_flags.empty()) return Verdict::skip("NOT_ON_TARGET");
  if (input.evidence.depth == Depth::quick) return skipped_when_quick();
  const auto& pass = input.evidence.sanitizer;
  if (pass && pass->fault) return fault_verdict(*pass->fault);
  return pass && pass->trials > 0 ? Verdict::pass() : lacks_evidence("the sanitizer build was not run");
}

Verdict judge_coverage(const GateInput& input) {
  const Evidence& evidence = input.evidence;
  const bool is_far_off = std::ranges::any_of(evidence.trials, [](const TrialEvidence& trial) {
    return std::ranges::any_of(trial.outputs, &OutputEvidence::is_far_off);
  });
  const bool was_given_up =
      is_far_off && evidence.timings.empty() && std::cmp_less(evidence.trials.size(), evidence.planned_trials);
  if (evidence.fault || evidence.trials.empty() || was_given_up) return lacks_evidence("measuring stopped early");
  for (const Dtype dtype : input.op.dtypes) {
    for (const Sizes& sizes : input.op.cases) {
      const auto is_it = [&](const TrialEvidence& trial) {
        return trial.id.dtype == dtype && trial.id.dims == sizes && trial.runs > 0;
      };
      if (std::ranges::none_of(evidence.trials, is_it)) {
        return Verdict::fail("CASE_NOT_RUN", fmt::format("The listed case {} {} was not run. Measure again.",
                                                         describe_sizes(sizes), traits(dtype).name));
      }
    }
  }
  if (std::cmp_less(evidence.trials.size(), evidence.planned_trials)) {
    return Verdict::fail("CASE_NOT_RUN", fmt::format("{} of {} planned trials were run. Measure again.",
                                                     evidence.trials.size(), evidence.planned_trials));
  }
  return Verdict::pass();
}

/// An output that was left unwritten varies with the poison, which is the precision gate's to report.
bool varies(const TrialEvidence& trial) {
  return trial.distinct_results > 1 &&
         std::ranges::all_of(trial.outputs, [](const OutputEvidence& output) { return output.unwritten == 0; });
}

Verdict judge_determinism(const GateInput& input) {
  if (input.op.determinism == Determinism::not_applicable) return Verdict::skip("NOT_REQUIRED");
  if (input.evidence.depth == Depth::quick) return skipped_when_quick();
  const std::optional<bool> identical = is_bit_identical(input.evidence);
  if (!identical) return lacks_evidence("no trial was repeated");
  if (*identical || input.op.determinism == Determinism::best_effort) return Verdict::pass();
  const TrialEvidence& trial = *std::ranges::find_if(input.evidence.trials, varies);
  return Verdict::fail(
      "NONDETERMINISTIC",
      fmt::format(
          "At {}: {} processes gave {} different results for the same inputs. Look for a race, for sums whose order "
          "depends on scheduling (atomics, reductions across threads), and for memory read before it is written.",
          trial.id.describe(), trial.runs, trial.distinct_results),
      trial.id);
}

}  // namespace

std::optional<bool> is_bit_identical(const Evidence& evidence) {
  if (std::ranges::none_of(evidence.trials, [](const TrialEvidence& trial) { return trial.runs > 1; }))
    return std::nullopt;
  return std::ranges::none_of(evidence.trials, varies);
}

std::vector<Gate> run_gates() {
  return {{"execution", judge_execution},
          {"sanitizer", judge_sanitizer},
          {"coverage", judge_coverage},
          {"determinism", judge_determinism}};
}

}  // namespace opsmith
