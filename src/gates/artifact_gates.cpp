#include <cxxabi.h>
#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "gates/core_gates.h"

namespace opsmith {
namespace {

bool was_built(const Evidence& evidence) {
  return evidence.build && evidence.build->outcome == BuildEvidence::Outcome::built;
}

std::string source_patterns(const Target& target) {
  Strings patterns;
  for (const auto& language : target.languages) {
    for (const Stage& stage : language->stages) patterns.push_back(join(stage.sources, ", "));
  }
  return join(patterns, ", ");
}

Verdict judge_build(const GateInput& input) {
  if (!input.evidence.build) return lacks_evidence("nothing was built");
  const BuildEvidence& build = *input.evidence.build;
  switch (build.outcome) {
    case BuildEvidence::Outcome::no_sources:
      return Verdict::fail("NO_KERNEL_SOURCE", "The kernel has no file to compile. This target takes " +
                                                   source_patterns(input.target) + ".");
    case BuildEvidence::Outcome::failed: return Verdict::fail("BUILD_FAILED", head(build.log, 4000));
    case BuildEvidence::Outcome::timed_out:
      return Verdict::fail("BUILD_TIMEOUT", build.log + " Unroll or instantiate less.");
    case BuildEvidence::Outcome::built: break;
  }
  if (build.exports_kernel) return Verdict::pass();
  return Verdict::fail("NO_ENTRY_POINT",
                       R"(Nothing defines the entry point. Write: extern "C" void kernel(const op::Args& a))");
}

std::string demangled(const std::string& symbol) {
  const std::unique_ptr<char, decltype(&free)> name(
      symbol.starts_with("_Z") ? abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr) : nullptr, free);
  return name ? name.get() : symbol;
}

Verdict judge_symbols(const GateInput& input) {
  if (!was_built(input.evidence)) return lacks_evidence("the kernel was not built");
  Strings allowed = input.op.allowed_symbols;
  for (const Language* language : input.target.languages_of(input.kernel))
    allowed.append_range(language->allowed_symbols);
  Strings refused;
  for (const std::string& symbol : input.evidence.build->imported_symbols) {
    if (!matches_any(allowed, symbol)) refused.push_back(demangled(symbol));
  }
  if (refused.empty()) return Verdict::pass();
  return Verdict::fail(
      "FORBIDDEN_SYMBOL",
      fmt::format("The kernel uses {}, which it does not define and may not import. Do the work in the kernel "
                  "itself. (The operator's owner can extend the list with allow.symbols in op.yaml.)",
                  head(join(refused, ", "), 1000)));
}

Verdict judge_provenance(const GateInput& input) {
  const Provenance& measured = input.evidence.provenance;
  if (measured.source_sha256 != tree_sha256(input.kernel)) {
    return Verdict::fail("SOURCE_MISMATCH",
                         "The kernel's files are not the ones that were measured. Measure them again.");
  }
  if (measured.op_sha256 != input.op.sha256 || input.evidence.target != input.target.name) {
    return Verdict::fail("OPERATOR_MISMATCH",
                         "The operator or the target is not the one that was measured. Measure again.");
  }
  return measured.binary_sha256.empty() || measured.toolchain.empty() ? lacks_evidence("no binary was measured")
                                                                      : Verdict::pass();
}

Verdict judge_delivery(const GateInput& input) {
  const Strings names = keys_of(input.kernel);
  if (std::ranges::none_of(names, [&](const std::string& name) { return input.target.compiles(name); })) {
    return Verdict::fail("DELIVERY_INCOMPLETE", "There is no source file to deliver.");
  }
  for (const std::string& pattern : input.target.required_files) {
    const auto is_it = [&](const auto& file) {
      return matches_any({pattern}, file.first) && !input.target.language_of(file.first).tokens(file.second).empty();
    };
    if (std::ranges::none_of(input.kernel, is_it)) {
      return Verdict::fail(
          "DELIVERY_INCOMPLETE",
          fmt::format("The kernel needs a file named like {}, with more than comments in it.", pattern));
    }
  }
  for (const auto& [name, bytes] : input.kernel) {
    if (bytes.contains('\0')) {
      return Verdict::fail(
          "BINARY_FILE",
          fmt::format("{} is not UTF-8 text. A kernel is delivered as source alone: remove it, or save it as UTF-8.",
                      name));
    }
  }
  return Verdict::pass();
}

}  // namespace

std::vector<Gate> artifact_gates() {
  return {{"build", judge_build},
          {"symbols", judge_symbols},
          {"provenance", judge_provenance},
          {"delivery", judge_delivery}};
}

}  // namespace opsmith
