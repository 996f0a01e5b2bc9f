#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "evidence/evidence.h"
#include "evidence/verdict.h"
#include "mfu/ceiling.h"

namespace opsmith {

/// BELOW_THRESHOLD is a correct kernel that misses `min_ratio`. A part may also be SKIP.
enum class Status { pass, below_threshold, fail, skip };
OPSMITH_DECLARE_JSON(Status);

/// The other side's time over the kernel's, so above 1 the kernel is faster.
struct Speedup {
  enum class Call { same, faster, slower };  ///< `same`: the difference is inside the noise
  double ratio = 1;
  double low = 1;
  double high = 1;
  Call call = Call::same;
};
OPSMITH_DECLARE_JSON(Speedup::Call);
OPSMITH_DECLARE_JSON(Speedup);

/// The worst trial of one output for one set of sizes.
struct PrecisionCase {
  Sizes dims;
  Dtype dtype = Dtype::fp32;
  CaseKind kind = CaseKind::listed;
  std::string profile;
  std::string tensor;
  Status status = Status::fail;
  double mean_error = 0;
  double mean_limit = 0;
  double max_error = 0;
  double max_limit = 0;
  double mere = 0;
  double mere_threshold = 0;
  double mare = 0;
  double mare_threshold = 0;
};
OPSMITH_DECLARE_JSON(PrecisionCase);

struct PrecisionReport {
  Status status = Status::skip;
  std::optional<PrecisionPolicy> policy;
  std::vector<PrecisionCase> cases;
};
OPSMITH_DECLARE_JSON(PrecisionReport);

struct DeterminismReport {
  Determinism policy = Determinism::required;
  bool policy_satisfied = false;
  std::optional<bool> bit_identical;
};
OPSMITH_DECLARE_JSON(DeterminismReport);

struct PerformanceCase {
  std::string name;  ///< its key in mfu_ceiling.per_case
  Sizes dims;
  Dtype dtype = Dtype::fp32;
  double us = 0;  ///< the median
  double us_low = 0;
  double us_high = 0;
  int samples = 0;
  std::optional<double> baseline_us;
  std::optional<double> rival_us;
  double flops = 0;
  double bytes = 0;
  double transcendentals = 0;
  std::optional<Counters> counters;
  std::optional<Strings> advice;  ///< what the counters suggest
  /// PyTorch's two times, of which `baseline_us` is the smaller.
  std::optional<double> eager_us;
  std::optional<double> compiled_us;
  std::optional<double> lost_share;  ///< as in TimingEvidence
  // On a device with a clock of its own.
  std::optional<double> event_us;   ///< by that clock; `us` is more where the host's clock saw more
  std::optional<double> launch_us;  ///< what the kernel's host code takes, which is not a part of `us`
};
OPSMITH_DECLARE_JSON(PerformanceCase);

struct PerformanceReport {
  Status status = Status::skip;
  std::optional<double> us;     ///< the geometric mean over the cases
  std::optional<double> ratio;  ///< against the baseline, likewise
  std::optional<double> min_ratio;
  BaselineKind baseline = BaselineKind::none;
  std::optional<bool> baseline_is_remembered;  ///< its times are from an earlier verdict
  int threads = 0;
  std::optional<Speedup> versus_baseline;
  std::optional<Speedup> versus_rival;
  std::vector<PerformanceCase> cases;
  std::optional<std::string> baseline_name;  ///< where `baseline` does not say enough, such as "torch.compile"
  std::optional<Speedup> versus_eager;
  std::optional<Speedup> versus_compiled;
  std::optional<std::string> compiled_problem;  ///< why a case lacks `compiled_us`
  std::optional<std::string> baseline_problem;  ///< why there is no `ratio`

  /// What `ratio` is measured against, in a few words.
  std::string against() const;
};
OPSMITH_DECLARE_JSON(PerformanceReport);

/// verification.json: the gates' reading of one Evidence.
struct Verification {
  int format = 1;
  std::string op;
  std::string mode;
  std::string target;
  Status status = Status::fail;
  bool final = false;  ///< false for a quick verdict
  PrecisionReport precision;
  DeterminismReport determinism;
  PerformanceReport performance;
  mfu::CeilingReport mfu_ceiling;
  std::map<std::string, Verdict> gates;
  Provenance provenance;
  /// A verdict shows something of a held-back case or of the timed inputs, so the next request needs new ones.
  bool reveals_held_back = false;
  std::optional<std::string> lane;  ///< none: local
  std::optional<SourceOrigin> source;
  /// How near the source came to the limit of its own hardware, which compares better than times do.
  std::optional<mfu::CeilingReport> source_ceiling;
  std::optional<std::vector<OpenChoice>> open_choices;

  bool correct() const { return status == Status::pass || status == Status::below_threshold; }
  /// The lowest gap_to_achievable of any case.
  std::optional<double> share_of_ceiling() const;
};
OPSMITH_DECLARE_JSON(Verification);

/// Reads a verification.json, and refuses a newer format.
Verification read_verification(const fs::path& file);

/// The verdict for a terminal or a brief: each refusal with what to mend, the times and the ceiling.
std::string describe(const Verification& verification);

}  // namespace opsmith
