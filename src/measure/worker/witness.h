#pragma once

// The other sides of a measurement: which baseline there is, and what they must show to count.

#include "measure/worker/contestant.h"

namespace opsmith {

struct Baseline {
  BaselineKind kind = BaselineKind::none;
  std::string target;  ///< empty: the kernel's
  FileTree files;
};

/// PyTorch is no contestant: it is timed apart, by add_pytorch_baseline.
bool baseline_is_pytorch(const Operator& op, const Request& request);
Baseline choose_baseline(const Operator& op, const Request& request);
FileTree baseline_files(const Operator& op, const Baseline& baseline, Dtype dtype);

/// Adds one dtype's part.
void add_witness(const Contestant& side, std::optional<WitnessEvidence>& witness);
void add_source(const Contestant& side, const FileTree& files, std::optional<SourceEvidence>& source);
void add_sanitizer_pass(const Contestant& side, std::optional<SanitizerEvidence>& pass);

/// Drops the times of a side that failed. If that is the operator's source, the operator contradicts itself,
/// which is an InputError.
void discard_failed_witnesses(const Operator& op, Evidence& evidence);

}  // namespace opsmith
