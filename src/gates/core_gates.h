#pragma once

#include <vector>

#include "evidence/verification.h"
#include "plugin/gate.h"

namespace opsmith {

/// build, symbols, provenance and delivery: what the kernel is made of.
std::vector<Gate> artifact_gates();

/// execution, sanitizer, coverage and determinism: how its calls went.
std::vector<Gate> run_gates();

/// source, source_cases and forbidden_names: what a port owes to the kernel that it replaces.
std::vector<Gate> source_gates();
/// Nothing unless the source has hardware of its own.
std::optional<mfu::CeilingReport> source_ceiling(const GateInput& input);

Gate precision_gate();
PrecisionReport precision_report(const GateInput& input);

/// Nothing where no trial was repeated.
std::optional<bool> is_bit_identical(const Evidence& evidence);

/// performance and plausibility.
std::vector<Gate> speed_gates();
PerformanceReport performance_report(const GateInput& input);
mfu::CeilingReport ceiling_report(const Operator& op, const Evidence& evidence);
/// The name of a case whose time the hardware cannot reach, or an empty string.
std::string implausible_case(const mfu::CeilingReport& report);

inline Verdict lacks_evidence(const std::string& what) { return Verdict::error(Verdict::no_evidence, what); }

/// The usual answer of a gate that only a full measurement feeds.
inline Verdict skipped_when_quick() { return Verdict::skip("QUICK", "a quick verdict leaves this out"); }

}  // namespace opsmith
