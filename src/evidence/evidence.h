#pragma once

// What a worker observed. Nothing here is a verdict: the gates compute those, and can do so again later
// from evidence.json alone.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "evidence/request.h"
#include "mfu/profile.h"

namespace opsmith {

struct StageRecord {
  std::string name;     ///< such as "compile kernel.cpp"
  std::string variant;  ///< such as "kernel fp32" or "sanitizer fp32"
  double seconds = 0;
  bool cached = false;
};
OPSMITH_DECLARE_JSON(StageRecord);

/// A choice that a kernel leaves to its language's own tuner, which cannot run in a verdict. The build took the first.
struct OpenChoice {
  std::string file;
  std::string mark;  ///< a line for the end of that file, which makes the choice and offers the others for tuning
};
OPSMITH_DECLARE_JSON(OpenChoice);

struct BuildEvidence {
  enum class Outcome { built, no_sources, failed, timed_out };
  Outcome outcome = Outcome::built;
  std::string log;
  Strings imported_symbols;
  bool exports_kernel = false;
  /// By dtype, the names of the device's instructions in a matrix operator's kernel, where they could be read.
  std::optional<std::map<std::string, Strings>> instructions;
  std::optional<std::vector<OpenChoice>> open_choices;
};
OPSMITH_DECLARE_JSON(BuildEvidence::Outcome);
OPSMITH_DECLARE_JSON(BuildEvidence);

/// Errors relative to |truth| + rms(truth).
struct ErrorStats {
  double mean = 0;
  double max = 0;
};
OPSMITH_DECLARE_JSON(ErrorStats);

struct WrongValue {
  std::vector<int64_t> index;
  std::string got;  ///< text, as JSON has no NaN
  std::string expected;
};
OPSMITH_DECLARE_JSON(WrongValue);

/// An output with fewer values than this says little of its own scale.
inline constexpr int64_t enough_values_for_a_scale = 256;

/// What OutputEvidence::row_error is measured in. A row's unit is the yardstick's largest error in it, plus these
/// shares of the row's largest value and of the whole output's rms.
namespace row_unit {
inline constexpr float share_of_row = 0x1p-16F;
inline constexpr float share_of_output = 0x1p-22F;
/// A row in which the yardstick errs by more than this share of its largest value has no unit, and is not judged.
inline constexpr float share_that_means_cancelling = 0x1p-14F;
}  // namespace row_unit

/// One output of one trial against its truth. Where processes gave different results, each figure is the worst of those
/// up to the first that was far off.
struct OutputEvidence {
  std::string tensor;
  Dtype dtype = Dtype::fp32;
  int64_t values = 0;
  ErrorStats kernel;
  ErrorStats yardstick;
  double row_error = 0;  ///< the largest error, in units of its own row's rounding error
  double mere = 0;
  double mare = 0;
  int64_t unwritten = 0;  ///< values that are far off, and still hold their poison
  int64_t nonfinite_mismatches = 0;
  int64_t integer_mismatches = 0;
  int64_t invalid_indices = 0;
  /// The few values that are furthest from the truth, of those that are further than any of the yardstick's.
  std::vector<WrongValue> worst;
  /// The same by `row_error`, of those that are more than one unit off.
  std::optional<std::vector<WrongValue>> worst_in_rows;

  int64_t mismatches() const { return unwritten + nonfinite_mismatches + integer_mismatches + invalid_indices; }
  /// Wrong beyond any question of rounding. This is no verdict, as a gate refuses far less. It only tells a worker that
  /// more measuring would be wasted.
  bool is_far_off() const;
};
OPSMITH_DECLARE_JSON(OutputEvidence);

enum class CaseKind { listed, edge, held_back };
OPSMITH_DECLARE_JSON(CaseKind);

/// Names one set of sizes with one kind of input values.
struct TrialId {
  Sizes dims;
  Dtype dtype = Dtype::fp32;
  CaseKind kind = CaseKind::listed;
  std::string profile;
  /// "rows=3 cols=17 fp32, normal inputs".
  std::string describe() const;
  bool operator==(const TrialId&) const = default;
};
OPSMITH_DECLARE_JSON(TrialId);

struct TrialEvidence {
  TrialId id;
  std::vector<OutputEvidence> outputs;
  int runs = 0;  ///< each in a process of its own
  int distinct_results = 0;
  std::optional<int64_t> launches;  ///< on a device: the fewest that any one call made
};
OPSMITH_DECLARE_JSON(TrialEvidence);

/// A call that did not return cleanly.
struct Fault {
  enum class Kind {
    load_failed,
    crashed,
    exited,
    timed_out,
    out_of_bounds,
    input_modified,
    out_of_memory,
    too_many_threads,
    output_flood,
    forbidden_call,
    broke_protocol,
    sanitizer_report,
    device_error,
    host_access,
    off_the_clock
  };
  Kind kind = Kind::crashed;
  std::optional<TrialId> trial;
  std::string detail;
};
OPSMITH_DECLARE_JSON(Fault::Kind);
OPSMITH_DECLARE_JSON(Fault);

/// What a device's profiler counted, by name.
using Counters = std::map<std::string, double>;

/// What the clocks read for each sample of a kernel on a device, in microseconds a call, less what an empty call reads.
struct DeviceTimes {
  std::vector<double> event_us;   ///< by the device's clock
  std::vector<double> host_us;    ///< by the worker's, which is the witness
  std::vector<double> launch_us;  ///< what the kernel's host code took
};
OPSMITH_DECLARE_JSON(DeviceTimes);

/// Microseconds a call. On a quiet machine, sample i of each side was taken in the same turn, on the same inputs. A
/// much slower baseline stops early, and so has fewer samples.
struct TimingEvidence {
  Sizes dims;
  Dtype dtype = Dtype::fp32;
  int64_t calls_per_sample = 1;
  std::vector<double> kernel_us;
  std::vector<double> baseline_us;
  std::vector<double> rival_us;
  std::optional<Counters> counters;
  /// Under torch.compile, where the baseline is PyTorch. `baseline_us` is then eager mode.
  std::optional<std::vector<double>> compiled_us;
  /// Samples that other work held up are left out. Where too few others could be had they are kept, and this is the
  /// share of the time that was lost.
  std::optional<double> lost_share;
  std::optional<DeviceTimes> device;
};
OPSMITH_DECLARE_JSON(TimingEvidence);

struct SanitizerEvidence {
  int trials = 0;
  std::optional<Fault> fault;
};
OPSMITH_DECLARE_JSON(SanitizerEvidence);

/// The baseline or the rival, which is checked like the kernel.
struct WitnessEvidence {
  int checked_trials = 0;
  std::string problem;  ///< why it could not be built or run; empty if it could
  /// Its results on normal inputs, from which gates/witness.h tells whether it computes the same thing.
  std::optional<std::vector<TrialEvidence>> results;
  /// It did not run this time: a quick verdict takes a slow baseline's times from an earlier one.
  std::optional<bool> is_remembered;
};
OPSMITH_DECLARE_JSON(WitnessEvidence);

/// Which source was run for this measurement, and how.
struct SourceOrigin {
  /// `apart`: before or after the kernel, so a change in the machines' load falls on one side only.
  enum class Timing { in_turns, apart, not_timed };
  std::string sha256;
  std::string target;
  std::string lane;
  std::string toolchain;
  Timing timing = Timing::in_turns;
};
OPSMITH_DECLARE_JSON(SourceOrigin::Timing);
OPSMITH_DECLARE_JSON(SourceOrigin);

/// The run of the kernel that is being ported. It agreed with the truth, or there would be no evidence.
struct SourceEvidence {
  SourceOrigin origin;
  std::vector<TrialId> cases;            ///< the listed ones that it ran
  std::vector<TimingEvidence> timings;   ///< its own times, as `kernel_us`
  std::optional<mfu::Profile> hardware;  ///< where that is not the kernel's
};
OPSMITH_DECLARE_JSON(SourceEvidence);

struct Provenance {
  std::string source_sha256;
  std::string binary_sha256;
  std::string op_sha256;
  std::string toolchain;
  std::string sandbox;
  std::optional<std::string> device;  ///< as its runtime names it
  /// The compiler of each language that the kernel uses beside the target's own.
  std::optional<std::map<std::string, std::string>> languages;
  std::optional<Strings> device_flags;  ///< that chose the architecture, where the device was asked for it
  std::optional<int> device_cores;      ///< likewise; a recorded kernel has sized its grids by them
  /// On a device: every launch was on op::Args::stream, so a caller need not wait for the whole device.
  std::optional<bool> keeps_to_its_stream;
};
OPSMITH_DECLARE_JSON(Provenance);

/// The kernel's file that has most in common with the vendor's sources for this operator.
struct VendorOverlap {
  int vendor_files = 0;  ///< that were compared
  std::string file;
  std::string vendor_file;
  double share = 0;  ///< of the file's tokens
};
OPSMITH_DECLARE_JSON(VendorOverlap);

/// What a kernel that does no work would score on one output. The trials end with the first in which it is far off.
struct TrivialKernelEvidence {
  std::string writes;  ///< such as "zeros" or "a copy of 'x'"
  std::string tensor;
  Dtype dtype = Dtype::fp32;
  std::vector<TrialEvidence> trials;
};
OPSMITH_DECLARE_JSON(TrivialKernelEvidence);

/// Where the wall time of a measurement went.
struct TimeSpent {
  double total = 0;
  double waiting = 0;  ///< for the lane
  double building = 0;
  double truth = 0;
  double calibrating = 0;
  double kernels = 0;
};
OPSMITH_DECLARE_JSON(TimeSpent);

struct Evidence {
  int format = 1;
  Direction direction = Direction::forward;
  std::string target;
  Depth depth = Depth::full;
  int threads = 0;
  Provenance provenance;
  std::vector<StageRecord> stages;
  std::optional<BuildEvidence> build;
  int planned_trials = 0;
  std::vector<TrialEvidence> trials;
  std::optional<Fault> fault;
  std::optional<SanitizerEvidence> sanitizer;
  std::vector<TimingEvidence> timings;
  BaselineKind baseline_kind = BaselineKind::none;
  std::optional<WitnessEvidence> baseline;
  std::optional<WitnessEvidence> rival;
  std::optional<mfu::Profile> hardware;
  TimeSpent seconds;
  std::optional<VendorOverlap> vendor_overlap;
  std::optional<SourceEvidence> source;
  std::optional<std::string> lane;  ///< none: local
  /// These test the operator and not the kernel, so the Lane takes them out once it has checked them.
  std::optional<std::vector<TrivialKernelEvidence>> trivial_kernels;
  /// Present wherever the baseline is PyTorch. Its `problem` says why some timing lacks `compiled_us`.
  std::optional<WitnessEvidence> compiled_baseline;
  /// What a run calls the kernel that it gave as the baseline, such as "first accepted kernel".
  std::optional<std::string> baseline_name;
};
OPSMITH_DECLARE_JSON(Evidence);

/// Reads an evidence.json, and refuses a newer format.
Evidence read_evidence(const fs::path& file);

}  // namespace opsmith
