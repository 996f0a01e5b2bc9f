// Lessons as a mode's product. Its agents read somebody else's source, so all that they write and say is sealed: it is
// kept in the cache, which no agent's sandbox shows, and only lessons that pass the scan reach the workspace.

#include <fmt/core.h>

#include "candidates.h"
#include "knowledge/lesson_file.h"
#include "knowledge/proposals.h"
#include "plugin/plugin.h"
#include "reading.h"
#include "util/data/json.h"
#include "util/fs/durable.h"
#include "util/fs/paths.h"

namespace opsmith::learn {
namespace {

/// In an attempt's folder and in the phase's.
constexpr const char* lessons_folder = "lessons";
/// In an attempt's sealed folder.
constexpr const char* candidates_folder = "candidates";
constexpr const char* refused_folder = "refused";
constexpr const char* whole_verdict_file = "verification.json";

fs::path sealed_root() { return cache_dir() / "sealed"; }

fs::path sealed_folder(const PhaseContext& phase, const AttemptInfo& attempt) {
  constexpr size_t run_digits = 16;
  return sealed_root() / phase.key({"sealed"}).substr(0, run_digits) / attempt.name;
}

FileTree tree_if_any(const fs::path& folder) { return fs::exists(folder) ? read_tree(folder) : FileTree{}; }

class Lessons : public Product {
 public:
  Strings gate_names() const override { return kb::scan_rules(); }

  void check_options(const Document& manifest, const ModeOptions& options) const override {
    topic_words(manifest, options);
    require_readable_source(options);
  }

  TurnSetup set_up_turn(const PhaseContext& phase, int attempt) const override {
    fs::create_directories(sealed_root());
    fs::permissions(sealed_root(), fs::perms::owner_all);
    const PhaseInfo info = phase.info();
    const fs::path sealed = sealed_folder(phase, phase.attempt(attempt));
    TurnSetup setup{.task = topic_words(info.manifest, info.options), .reading = reading_of(material_of(info))};
    setup.check = [info](const FileTree& written) {
      return scan_candidates(info, candidates_in(written)).verification;
    };
    setup.seal = Seal{sealed, [sealed](const FileTree& written, const Strings& lessons) {
                        save_tree(sealed / candidates_folder, candidates_to_keep(written, lessons));
                      }};
    // Of the last turn that was scanned, this one gets only the lessons that it must mend, and why.
    for (const AttemptInfo& earlier : phase.attempts()) {
      const fs::path folder = sealed_folder(phase, earlier);
      if (!earlier.status || !fs::exists(folder / whole_verdict_file)) continue;
      setup.start = tree_if_any(folder / refused_folder);
      setup.last = read_verification(folder / whole_verdict_file);
    }
    return setup;
  }

  bool is_delivered(const PhaseContext& phase) const override {
    return !tree_if_any(phase.info().folder / lessons_folder).empty();
  }
};

void scan_attempt(const PhaseContext& phase, const AttemptInfo& attempt) {
  const fs::path sealed = sealed_folder(phase, attempt);
  Scanning scanning = scan_candidates(phase.info(), tree_if_any(sealed / candidates_folder));
  save_tree(sealed / refused_folder, scanning.refused);
  write_json(sealed / whole_verdict_file, scanning.verification);

  for (auto& [rule, verdict] : scanning.verification.gates) verdict.detail = "The details are sealed.";
  save_tree(attempt.folder / lessons_folder, scanning.passed);
  const std::string outcome =
      fmt::format("{} lessons pass the scan, and {} are refused", scanning.passed.size(), scanning.refused.size());
  phase.record_verdict(attempt.id, scanning.verification, outcome);
  phase.say(
      fmt::format("attempt {}: {}. The notes and the details are sealed in {}", attempt.id, outcome, sealed.string()));
}

std::string scan_round(const PhaseContext& phase) {
  for (const AttemptInfo& attempt : phase.attempts()) {
    if (attempt.in_latest_round && !attempt.status) scan_attempt(phase, attempt);
  }
  return "";
}

std::string file_passed_lessons(const PhaseContext& phase) {
  FileTree filed;
  for (const AttemptInfo& attempt : phase.attempts()) {
    if (!attempt.status) continue;
    const fs::path folder = attempt.folder / lessons_folder;
    size_t number = 0;
    for (const auto& [name, text] : tree_if_any(folder)) {
      const kb::Lesson lesson = kb::file_proposal(phase, attempt.id, number++, kb::parse_draft(text, folder / name));
      filed[lesson.id + ".md"] = kb::format_lesson(lesson);
    }
  }
  save_tree(phase.info().folder / lessons_folder, filed);
  return "";
}

}  // namespace
}  // namespace opsmith::learn

void opsmith_plugin_v1(const opsmith::Plugin& /*plugin*/, opsmith::Contributions& out) {
  out.product = std::make_unique<opsmith::learn::Lessons>();
  out.actions.push_back({.name = "measure", .perform = opsmith::learn::scan_round});
  out.actions.push_back({.name = "finalize", .perform = opsmith::learn::file_passed_lessons});
}
