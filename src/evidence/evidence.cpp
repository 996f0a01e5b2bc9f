#include "evidence/evidence.h"

#include <fmt/core.h>

#include <algorithm>

#include "op/case.h"
#include "util/data/json.h"

namespace opsmith {

OPSMITH_DEFINE_JSON(StageRecord, name, variant, seconds, cached)
OPSMITH_DEFINE_JSON_ENUM(BuildEvidence::Outcome, "built", "no_sources", "failed", "timed_out")
OPSMITH_DEFINE_JSON(OpenChoice, file, mark)
OPSMITH_DEFINE_JSON(BuildEvidence, outcome, log, imported_symbols, exports_kernel, instructions, open_choices)
OPSMITH_DEFINE_JSON(ErrorStats, mean, max)
OPSMITH_DEFINE_JSON(WrongValue, index, got, expected)
OPSMITH_DEFINE_JSON(OutputEvidence, tensor, dtype, values, kernel, yardstick, row_error, mere, mare, unwritten,
                    nonfinite_mismatches, integer_mismatches, invalid_indices, worst, worst_in_rows)
OPSMITH_DEFINE_JSON_ENUM(CaseKind, "listed", "edge", "held_back")
OPSMITH_DEFINE_JSON(TrialId, dims, dtype, kind, profile)
OPSMITH_DEFINE_JSON(TrialEvidence, id, outputs, runs, distinct_results, launches)
OPSMITH_DEFINE_JSON_ENUM(Fault::Kind, "load_failed", "crashed", "exited", "timed_out", "out_of_bounds",
                         "input_modified", "out_of_memory", "too_many_threads", "output_flood", "forbidden_call",
                         "broke_protocol", "sanitizer_report", "device_error", "host_access", "off_the_clock")
OPSMITH_DEFINE_JSON(Fault, kind, trial, detail)
OPSMITH_DEFINE_JSON(DeviceTimes, event_us, host_us, launch_us)
OPSMITH_DEFINE_JSON(TimingEvidence, dims, dtype, calls_per_sample, kernel_us, baseline_us, rival_us, counters,
                    compiled_us, lost_share, device)
OPSMITH_DEFINE_JSON(SanitizerEvidence, trials, fault)
OPSMITH_DEFINE_JSON(WitnessEvidence, checked_trials, problem, results, is_remembered)
OPSMITH_DEFINE_JSON_ENUM(SourceOrigin::Timing, "in_turns", "apart", "not_timed")
OPSMITH_DEFINE_JSON(SourceOrigin, sha256, target, lane, toolchain, timing)
OPSMITH_DEFINE_JSON(SourceEvidence, origin, cases, timings, hardware)
OPSMITH_DEFINE_JSON(Provenance, source_sha256, binary_sha256, op_sha256, toolchain, sandbox, device, languages,
                    device_flags, device_cores, keeps_to_its_stream)
OPSMITH_DEFINE_JSON(TrivialKernelEvidence, writes, tensor, dtype, trials)
OPSMITH_DEFINE_JSON(VendorOverlap, vendor_files, file, vendor_file, share)
OPSMITH_DEFINE_JSON(TimeSpent, total, waiting, building, truth, calibrating, kernels)
OPSMITH_DEFINE_JSON(Evidence, format, direction, target, depth, threads, provenance, stages, build, planned_trials,
                    trials, fault, sanitizer, timings, baseline_kind, baseline, rival, hardware, seconds,
                    vendor_overlap, source, lane, trivial_kernels, compiled_baseline, baseline_name)

bool OutputEvidence::is_far_off() const {
  constexpr double beyond_any_dtype = 0x1p-6;  // four times the rounding of bf16
  constexpr double beyond_any_yardstick = 256;
  const auto is_far = [&](double error, double natural) {
    return error > std::max(beyond_any_dtype, beyond_any_yardstick * natural);
  };
  return mismatches() > 0 || is_far(kernel.mean, yardstick.mean) || is_far(kernel.max, yardstick.max);
}

std::string TrialId::describe() const {
  return fmt::format("{} {}, {} inputs{}", describe_sizes(dims), traits(dtype).name, profile,
                     kind == CaseKind::held_back ? " (held back)" : "");
}

Evidence read_evidence(const fs::path& file) { return read_stored<Evidence>(file); }

}  // namespace opsmith
