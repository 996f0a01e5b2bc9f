#include <fmt/core.h>

#include <algorithm>

#include "cli/command.h"
#include "knowledge/keeper.h"
#include "knowledge/lesson_file.h"
#include "knowledge/scan.h"
#include "plugin/plugin.h"
#include "util/base/hash.h"
#include "util/base/log.h"
#include "util/data/json.h"

namespace opsmith::cli {
namespace {

FileTree given_candidates(const Arguments& arguments) {
  FileTree candidates;
  for (const std::string& file : arguments.texts("CANDIDATE")) {
    if (kb::CorpusFile{.name = file}.is_code())
      throw InputError({file}, "is source, and a candidate is Markdown: put its code between two lines of ```");
    kb::parse_draft(candidates[file] = read_file(file, kb::max_candidate_bytes), file);
  }
  return candidates;
}

/// Says in `json` and in words what became of a candidate that passed.
std::string settle_candidate(const Arguments& arguments, const kb::Material& material, kb::Lesson lesson, Json& json) {
  if (lesson.targets.empty()) lesson.targets = {lowercase(material.target)};
  const kb::Testimony origin{.detail = "passed a scan", .key = sha256(lesson.text()).substr(0, 12)};
  std::optional<kb::Filed> filed;
  if (arguments.has("--add")) {
    filed = kb::file_lesson(lesson, origin);
  } else if (const auto covering = kb::merge_if_covered(lesson, origin)) {
    filed = {*covering, true};
  }
  if (!filed) return "passes; --add would file it";
  json[filed->merged ? "covered_by" : "added_as"] = filed->lesson.id;
  return filed->merged ? "passes, and is now evidence for " + filed->lesson.id + ", which says the same"
                       : "passes, and is filed as " + filed->lesson.id;
}

std::string refusal_lines(const kb::Scanned& scanned) {
  std::string lines;
  for (const kb::Refusal& refusal : scanned.refusals) {
    lines += fmt::format("{}:{}: {}: {}\n", scanned.name, refusal.line, refusal.reason,
                         replace_all(refusal.detail, "\n", "\n  "));
  }
  return lines;
}

Exit scan_candidates(const Arguments& arguments) {
  const kb::Material material{.source = arguments.text("--source"),
                              .public_folders = arguments.texts("--public"),
                              .target = find_plugin(PluginKind::target, arguments.text("--target", "cpu")).name,
                              .sandbox = Json(arguments.choice("--sandbox", {"bubblewrap", "none"}))};
  const kb::ScanReport report = kb::scan(given_candidates(arguments), material);
  if (!report.skipped.empty()) log::warn("not text, and so not read: {}", head(join(report.skipped, ", "), 300));
  Json candidates = Json::array();
  std::string text;
  for (const kb::Scanned& scanned : report.candidates) {
    Json json{{"file", scanned.name},
              {"passed", scanned.lesson.has_value()},
              {"shared_tokens", scanned.shared_tokens},
              {"refusals", scanned.refusals}};
    text += scanned.lesson ? scanned.name + " " + settle_candidate(arguments, material, *scanned.lesson, json) + "\n"
                           : refusal_lines(scanned);
    candidates.push_back(json);
  }
  const bool passed = std::ranges::all_of(report.candidates, [](const auto& each) { return each.lesson.has_value(); });
  arguments.print({{"passed", passed},
                   {"source", {{"files", report.files}, {"bytes", report.bytes}, {"skipped", report.skipped}}},
                   {"copied_tokens", kb::copied_tokens},
                   {"candidates", candidates}},
                  text + fmt::format("Source read: {} in {} file(s)\n", format_bytes(static_cast<double>(report.bytes)),
                                     report.files));
  return passed ? Exit::ok : Exit::refused;
}

std::vector<Command> kb_scan_commands() {
  using enum Parameter::Arity;
  return {{"kb scan",
           "Refuse a lesson that carries the names or the code of a source",
           "opsmith kb scan lesson.md --source vendor/src --public vendor/include",
           {{"CANDIDATE", "", "Lessons, in Markdown", many, true},
            {"--source", "DIR", "What they were learned from", one, true},
            {"--public", "DIR", "Headers that anyone may use", many},
            {"--target", "NAME", "Whose compilers build the snippets; by default cpu"},
            {"--add", "", "File each that passes as a candidate", flag},
            {"--sandbox", "KIND", "bubblewrap, or none where no sandbox can start"}},
           scan_candidates}};
}

const Registration kb_scan_registration(kb_scan_commands);

}  // namespace
}  // namespace opsmith::cli
