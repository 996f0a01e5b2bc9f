#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "gates/core_gates.h"
#include "gates/forbidden_names.h"
#include "op/case.h"

namespace opsmith {
namespace {

/// Why no run of the source is owed, if none is.
std::optional<Verdict> source_excused(const GateInput& input) {
  if (!input.op.source) return Verdict::skip("NO_SOURCE");
  if (!input.op.source->run) return Verdict::skip("READING_ONLY", "op.yaml says not to run the source");
  if (input.evidence.direction == Direction::gradient) return Verdict::skip("NO_SOURCE", "the source is no gradient");
  if (!input.evidence.source && input.evidence.baseline_kind == BaselineKind::kernel)
    return Verdict::skip("OTHER_BASELINE", "an earlier kernel has taken the source's place");
  return std::nullopt;
}

bool source_was_run(const Evidence& evidence) { return evidence.source && !evidence.source->cases.empty(); }

Verdict judge_source(const GateInput& input) {
  if (const auto excuse = source_excused(input)) return *excuse;
  if (!source_was_run(input.evidence)) return lacks_evidence("the source was not run");
  const SourceOrigin& origin = input.evidence.source->origin;
  if (origin.sha256 != tree_sha256(input.op.source_files()))
    return Verdict::fail("SOURCE_CHANGED", "The source that was run is not the operator's. Measure again.");
  const std::string& target = input.op.source->target.empty() ? input.target.name : input.op.source->target;
  if (origin.target != target) {
    return Verdict::fail("SOURCE_CHANGED",
                         fmt::format("The source is for {}, but was run on {}. Measure again.", target, origin.target));
  }
  return Verdict::pass();
}

bool writes_nothing(const OutputEvidence& output) { return output.values > 0 && output.unwritten >= output.values; }

/// A wrong value is for the precision gate. This is a case that the kernel does not take up at all.
bool drops_case(const Evidence& evidence, const TrialId& wanted) {
  const auto is_served = [&](const TrialEvidence& trial) {
    return trial.id == wanted && trial.runs > 0 && std::ranges::none_of(trial.outputs, writes_nothing);
  };
  return std::ranges::none_of(evidence.trials, is_served);
}

Verdict judge_source_cases(const GateInput& input) {
  if (const auto excuse = source_excused(input)) return *excuse;
  if (input.evidence.fault || !source_was_run(input.evidence)) return lacks_evidence("the source was not run");
  Strings dropped;
  for (const TrialId& wanted : input.evidence.source->cases) {
    if (drops_case(input.evidence, wanted))
      dropped.push_back(describe_sizes(wanted.dims) + " " + traits(wanted.dtype).name);
  }
  if (dropped.empty()) return Verdict::pass();
  return Verdict::fail("CASE_DROPPED",
                       fmt::format("The source computes {}, and the kernel does not. Port every path of the source.",
                                   head(join(dropped, "; "), 1000)));
}

Verdict judge_forbidden_names(const GateInput& input) {
  if (!input.op.source || input.op.source->forbid.empty()) return Verdict::skip("NOTHING_FORBIDDEN");
  const Strings& patterns = input.op.source->forbid;
  Strings places;
  std::set<std::string> seen;
  for (const NameUse& use : find_names(input.kernel, patterns, input.target)) {
    if (seen.insert(use.name).second) places.push_back(fmt::format("{}:{}: {}", use.file, use.line, use.name));
  }
  // A name that macros put together still shows if it is a library's.
  for (const std::string& symbol : input.evidence.build.value_or(BuildEvidence{}).imported_symbols) {
    if (matches_any(patterns, symbol) && seen.insert(symbol).second) places.push_back("the binary imports " + symbol);
  }
  if (places.empty()) return Verdict::pass();
  return Verdict::fail("FORBIDDEN_NAME", "The port must do without these names (source.forbid in op.yaml):\n" +
                                             head(join(places, "\n"), 2000));
}

}  // namespace

std::optional<mfu::CeilingReport> source_ceiling(const GateInput& input) {
  const auto& source = input.evidence.source;
  if (!source || !source->hardware || source->timings.empty()) return std::nullopt;
  return ceiling_report(input.op, {.timings = source->timings, .hardware = source->hardware});
}

std::vector<Gate> source_gates() {
  return {{"source", judge_source}, {"source_cases", judge_source_cases}, {"forbidden_names", judge_forbidden_names}};
}

}  // namespace opsmith
