#include "candidates.h"

#include <fmt/core.h>

#include <algorithm>

#include "knowledge/lesson_file.h"
#include "reading.h"
#include "util/base/hash.h"

namespace opsmith::learn {
namespace {

constexpr size_t most_candidates = 16;
/// A lesson of the handoff has no file's name, and gets one from its hash.
constexpr size_t name_digits = 6;

}  // namespace

FileTree candidates_in(FileTree written) {
  std::erase_if(written, [](const auto& file) { return !matches_any({"lessons/*.md"}, file.first); });
  return written;
}

FileTree candidates_to_keep(const FileTree& written, const Strings& from_handoff) {
  FileTree candidates = candidates_in(written);
  for (const std::string& text : from_handoff)
    candidates[fmt::format("lessons/handoff-{}.md", sha256(text).substr(0, name_digits))] = text;
  while (candidates.size() > most_candidates + 1) candidates.erase(std::prev(candidates.end()));
  for (auto& [name, text] : candidates) text.resize(std::min(text.size(), kb::max_candidate_bytes + 1));
  return candidates;
}

Scanning scan_candidates(const PhaseInfo& phase, const FileTree& candidates) {
  Scanning result{Verification{.op = phase.op.name, .mode = phase.mode, .target = phase.target, .final = true}};
  std::map<std::string, Verdict>& gates = result.verification.gates;
  for (const std::string& rule : kb::scan_rules()) gates[rule] = Verdict::pass();
  if (candidates.empty() || candidates.size() > most_candidates) {
    gates["form"] = Verdict::fail(candidates.empty() ? "NO_LESSONS" : "TOO_MANY_LESSONS",
                                  fmt::format("Write 1 to {} lessons, as kernel/lessons/NAME.md.", most_candidates));
    result.refused = candidates;
    return result;
  }
  for (const kb::Scanned& scanned : kb::scan(candidates, material_of(phase)).candidates) {
    const std::string& text = candidates.at(scanned.name);
    if (scanned.lesson) {
      result.passed[fmt::format("{:02}.md", result.passed.size() + 1)] =
          kb::format_lesson(kb::proposal(text, scanned.name, phase.target));
    }
    for (const kb::Refusal& refusal : scanned.refusals) {
      result.refused[scanned.name] = text;
      Verdict& gate = gates[refusal.rule];
      if (!gate.refuses()) gate = Verdict::fail(refusal.reason, "");
      gate.detail += fmt::format("{}:{}: {}\n", scanned.name, refusal.line, refusal.detail);
    }
  }
  if (result.refused.empty()) result.verification.status = Status::pass;
  return result;
}

}  // namespace opsmith::learn
