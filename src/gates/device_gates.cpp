#include "gates/device_gates.h"

#include <fmt/core.h>

#include <algorithm>

#include "gates/core_gates.h"
#include "plugin/device.h"

namespace opsmith {
namespace {

constexpr double most_vendor_share = 0.5;

Verdict judge_launches(const GateInput& input) {
  const std::vector<TrialEvidence>& trials = input.evidence.trials;
  if (trials.empty()) return lacks_evidence("the kernel was not called");
  for (const TrialEvidence& trial : trials) {
    if (!trial.launches) return lacks_evidence("launches were not counted");
    const bool has_work = std::ranges::any_of(trial.outputs, [](const OutputEvidence& out) { return out.values > 0; });
    // At an edge there may be nothing to do, as in an update of no rows.
    const bool may_be_idle =
        trial.id.kind != CaseKind::listed &&
        std::ranges::any_of(trial.id.dims, [](const auto& size) { return size.second == Value(0); });
    if (*trial.launches > 0 || !has_work || may_be_idle) continue;
    return Verdict::fail("NO_DEVICE_LAUNCH",
                         fmt::format("At {} a call launched nothing on the device. Do the work in device code, at "
                                     "every size: host code only chooses sizes and launches.",
                                     trial.id.describe()),
                         trial.id);
  }
  return Verdict::pass();
}

Verdict judge_includes(const std::string& file, const std::vector<CppToken>& tokens, const Strings& refused) {
  for (const CppToken& token : tokens) {
    if (token.kind == CppToken::Kind::directive && matches_any({"*@(include|import)*"}, std::string(token.text))) {
      return Verdict::fail("COMPUTED_INCLUDE", fmt::format("{}:{} hides what it includes. Write #include with the "
                                                           "file's name in quotes or angle brackets.",
                                                           file, token.line));
    }
    if (token.kind != CppToken::Kind::include) continue;
    if (matches_any(refused, "/" + fs::path(token.contents()).lexically_normal().string())) {
      return Verdict::fail("VENDOR_KERNEL_INCLUDED",
                           fmt::format("{}:{} includes {}, which holds the vendor's own kernels. Write the operator "
                                       "from the device's primitives.",
                                       file, token.line, token.contents()));
    }
  }
  return Verdict::pass();
}

Verdict judge_vendor_kernel(const GateInput& input) {
  const Device& device = *input.target.device;
  for (const auto& [name, text] : input.kernel) {
    const std::vector<CppToken> tokens = input.target.language_of(name).tokens(text);
    if (Verdict verdict = judge_includes(name, tokens, device.vendor_includes); verdict.refuses()) return verdict;
  }
  if (device.vendor_sources.empty()) return Verdict::pass();
  const std::optional<VendorOverlap>& overlap = input.evidence.vendor_overlap;
  if (!overlap) return lacks_evidence("the kernel was not compared with the vendor's sources");
  if (overlap->share <= most_vendor_share) return Verdict::pass();
  return Verdict::fail("VENDOR_KERNEL_COPIED",
                       fmt::format("{:.0f}% of {} is the vendor's {}, whatever its names and comments. Write your own.",
                                   100 * overlap->share, overlap->file, overlap->vendor_file));
}

/// Names, and the strings of assembler statements.
bool names_matrix_unit(const std::vector<CppToken>& tokens, const Strings& patterns) {
  bool in_assembler = false;
  for (const CppToken& token : tokens) {
    const std::string word(token.text);
    in_assembler = word != ";" && (in_assembler || matches_any({"?(__)asm?(__)"}, word));
    const bool counts =
        token.kind == CppToken::Kind::identifier || (in_assembler && token.kind == CppToken::Kind::string);
    if (counts && matches_any(patterns, word)) return true;
  }
  return false;
}

/// Source may name the unit in code that the compiler drops, or reach it through a library's header. So it is read only
/// where the machine code was not.
bool has_matrix_code(const GateInput& input, Dtype dtype) {
  const Device::MatrixUnit& unit = input.target.device->matrix_unit;
  const std::optional<BuildEvidence>& build = input.evidence.build;
  if (build && build->instructions && build->instructions->contains(traits(dtype).name)) {
    return std::ranges::any_of(build->instructions->at(traits(dtype).name),
                               [&](const std::string& name) { return matches_any(unit.instructions, name); });
  }
  return std::ranges::any_of(input.kernel, [&](const auto& file) {
    return names_matrix_unit(input.target.language_of(file.first).tokens(file.second), unit.tokens);
  });
}

Verdict judge_matrix_unit(const GateInput& input) {
  const Device::MatrixUnit& unit = input.target.device->matrix_unit;
  const auto is_served = [&](Dtype dtype) {
    return matches_any(unit.dtypes, traits(dtype).name) || matches_any(unit.dtypes, input.op.precision.compute);
  };
  if (mfu::engine_of(input.op.op_class) != mfu::Engine::matrix || std::ranges::none_of(input.op.dtypes, is_served))
    return Verdict::skip("NOT_MATRIX_WORK");
  const auto unused = [&](const std::string& how) {
    return Verdict::fail("MATRIX_UNIT_UNUSED", how + " " + unit.remedy);
  };
  for (const Dtype dtype : input.op.dtypes) {
    if (is_served(dtype) && !has_matrix_code(input, dtype)) {
      return unused(fmt::format("This is a matrix operator, and no code of the kernel uses the matrix unit for {}.",
                                traits(dtype).name));
    }
  }
  std::optional<double> busiest;
  for (const TimingEvidence& timing : input.evidence.timings) {
    if (is_served(timing.dtype) && timing.counters && timing.counters->contains(unit.counter))
      busiest = std::max(busiest.value_or(0), timing.counters->at(unit.counter));
  }
  return busiest.value_or(1) > 0 ? Verdict::pass()
                                 : unused("The profiler saw the matrix unit idle in every listed case.");
}

}  // namespace

std::vector<Gate> device_gates(const Target& target) {
  if (!target.device) return {};
  const Device& device = *target.device;
  std::vector<Gate> gates{{"launches", judge_launches}};
  if (!device.vendor_includes.empty() || !device.vendor_sources.empty())
    gates.push_back({"vendor_kernel", judge_vendor_kernel, {{"most_vendor_share", most_vendor_share}}});
  if (!device.matrix_unit.tokens.empty()) gates.push_back({"matrix_unit", judge_matrix_unit});
  return gates;
}

std::optional<Strings> counter_advice(const Target& target, const TimingEvidence& timing) {
  if (!target.device || !target.device->profiler || !timing.counters) return std::nullopt;
  return target.device->profiler->advise(*timing.counters);
}

}  // namespace opsmith
