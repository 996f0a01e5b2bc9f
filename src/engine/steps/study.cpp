#include "engine/steps/study.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/steps/lessons.h"
#include "engine/steps/search.h"
#include "knowledge/lesson_file.h"
#include "knowledge/scan.h"
#include "util/base/hash.h"
#include "util/data/json.h"
#include "util/fs/durable.h"
#include "util/fs/paths.h"

namespace opsmith {
namespace {

/// Of what is copied into an agent's folder.
constexpr uintmax_t max_module_bytes = uintmax_t{32} << 20U;
constexpr size_t max_module_files = 4096;
constexpr size_t most_candidates = 16;

/// In an agent's kernel/, an attempt's folder and a phase's.
constexpr const char* lessons_folder = "lessons";
/// In a sealed folder.
constexpr const char* candidates_folder = "candidates";
constexpr const char* refused_folder = "refused";

bool fits_a_turn(const std::vector<kb::CorpusFile>& files) {
  uintmax_t bytes = 0;
  for (const kb::CorpusFile& file : files) bytes += file.bytes;
  return bytes <= max_module_bytes && files.size() <= max_module_files;
}

std::vector<kb::CorpusFile> module_files(const kb::Material& material) {
  std::vector<kb::CorpusFile> files = material.source_files();
  if (fits_a_turn(files)) return files;
  throw InputError({material.source}, fmt::format("holds more than the limit of {} files or {} MiB: name one module",
                                                  max_module_files, max_module_bytes >> 20U));
}

kb::Material material_of(const Phase& phase) {
  const Job& job = phase.workspace.job;
  return {phase.study()->source, phase.study()->public_folders, job.target, job.sandbox};
}

/// Only text, since the scan reads nothing else.
void add_reading(const std::string& folder, const std::vector<kb::CorpusFile>& files, FileTree& reading) {
  for (const kb::CorpusFile& file : files) {
    std::string text = read_file(file.path);
    if (text.find('\0') == std::string::npos) reading.emplace(folder + "/" + file.name, std::move(text));
  }
}

std::string topic_words(const Mode& mode, const std::string& topic) {
  Strings known;
  for (const auto& [name, words] : mode.topics) {
    if (topic.empty() || name == topic) return words;
    known.push_back(name);
  }
  if (!topic.empty()) throw InputError("--topic: " + unknown_name("topic", topic, known));
  return "";
}

fs::path sealed_folder(const Phase& phase, int attempt) {
  const std::string run = sha256_of_parts({read_file(phase.workspace.seed_file()), "sealed"}).substr(0, 16);
  return cache_dir() / "sealed" / run / phase.workspace.phase_name(phase.number) / Workspace::attempt_name(attempt);
}

FileTree tree_if_any(const fs::path& folder) { return fs::exists(folder) ? read_tree(folder) : FileTree{}; }

/// The rest of kernel/ is notes.
FileTree candidates_in(FileTree written) {
  std::erase_if(written, [](const auto& file) { return !matches_any({"lessons/*.md"}, file.first); });
  return written;
}

struct Scanning {
  Verification verification;
  FileTree passed;  ///< by number, since a file's name is not scanned
  FileTree refused;
};

Scanning scan_turn(const Phase& phase, const FileTree& candidates) {
  const kb::Material material = material_of(phase);
  Scanning result{{.op = phase.op.name, .mode = phase.mode.name, .target = material.target, .final = true}};
  std::map<std::string, Verdict>& gates = result.verification.gates;
  for (const std::string& rule : kb::scan_rules()) gates[rule] = Verdict::pass();
  if (candidates.empty() || candidates.size() > most_candidates) {
    gates["form"] = Verdict::fail(candidates.empty() ? "NO_LESSONS" : "TOO_MANY_LESSONS",
                                  fmt::format("Write 1 to {} lessons, as kernel/lessons/NAME.md.", most_candidates));
    result.refused = candidates;
    return result;
  }
  for (const kb::Scanned& scanned : kb::scan(candidates, material).candidates) {
    const std::string& text = candidates.at(scanned.name);
    if (scanned.lesson) {
      result.passed[fmt::format("{:02}.md", result.passed.size() + 1)] =
          kb::format_lesson(kb::proposal(text, scanned.name, material.target));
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

void scan_attempt(const Phase& phase, int id) {
  const fs::path sealed = sealed_folder(phase, id);
  Scanning scanning = scan_turn(phase, tree_if_any(sealed / candidates_folder));
  save_tree(sealed / refused_folder, scanning.refused);
  write_json(sealed / stored::verification, scanning.verification);
  for (auto& [rule, verdict] : scanning.verification.gates) verdict.detail = "The details are sealed.";
  save_tree(phase.folder_of(id) / lessons_folder, scanning.passed);
  write_json(phase.folder_of(id) / stored::verification, scanning.verification);
  Score score = score_of(scanning.verification);
  score.wins = score.correct();
  const std::string outcome =
      fmt::format("{} lessons pass the scan, and {} are refused", scanning.passed.size(), scanning.refused.size());
  phase.record({.event = Event::Kind::measured, .why = outcome, .attempt = id, .score = score});
  phase.say(fmt::format("attempt {}: {}. The notes and the details are sealed in {}", id, outcome, sealed.string()));
}

void scan_round(const Phase& phase) {
  const PhaseHistory& history = phase.history();
  for (const int id : history.rounds.empty() ? std::vector<int>{} : history.rounds.back().attempts) {
    if (!history.attempts.at(id).score) scan_attempt(phase, id);
    write_meta(phase, id);
  }
}

void file_passed_lessons(const Phase& phase) {
  FileTree filed;
  for (const auto& [id, attempt] : phase.history().attempts) {
    size_t number = 0;
    const fs::path folder = phase.folder_of(id) / lessons_folder;
    for (const auto& [name, text] : attempt.score ? tree_if_any(folder) : FileTree{}) {
      const kb::Lesson lesson = file_proposal(phase, attempt, number++, kb::parse_draft(text, folder / name));
      filed[lesson.id + ".md"] = kb::format_lesson(lesson);
    }
  }
  save_tree(phase.workspace.phase_folder(phase.number) / lessons_folder, filed);
}

}  // namespace

Study checked_study(Study study, const Mode& mode) {
  if (study.source.empty()) throw InputError(mode.name + " needs --source: the module to read");
  topic_words(mode, study.topic);
  module_files({study.source, study.public_folders});
  study.source = fs::canonical(study.source);
  for (std::string& folder : study.public_folders) folder = fs::canonical(folder);
  return study;
}

void make_study_turn(const Phase& phase, TurnRequest& request) {
  const kb::Material material = material_of(phase);
  fs::create_directories(cache_dir() / "sealed");
  fs::permissions(cache_dir() / "sealed", fs::perms::owner_all);
  request.folder = sealed_folder(phase, request.facts.attempt);
  request.recording.clear();
  request.reading.clear();
  add_reading("module", module_files(material), request.reading);
  if (const auto files = material.public_files(); fits_a_turn(files)) add_reading("public", files, request.reading);
  request.check = [&phase](const FileTree& written) { return scan_turn(phase, candidates_in(written)).verification; };
  request.facts.mode_brief += "\n" + topic_words(phase.mode, phase.study()->topic);
  // Of an earlier turn, the next gets only the lessons that it must mend, and why.
  request.kernel.clear();
  for (const auto& [id, attempt] : phase.history().attempts) {
    const fs::path sealed = sealed_folder(phase, id);
    if (!attempt.score || !fs::exists(sealed / stored::verification)) continue;
    request.kernel = tree_if_any(sealed / refused_folder);
    request.facts.last = read_verification(sealed / stored::verification);
  }
}

TurnResult seal_turn(const TurnRequest& request, const TurnResult& result) {
  using enum Envelope::Outcome;
  if (result.envelope.outcome == waiting || result.envelope.outcome == exhausted) return result;
  FileTree candidates = candidates_in(result.kernel.value_or(FileTree{}));
  for (const std::string& text : result.handoff.lessons)
    candidates[fmt::format("lessons/handoff-{}.md", sha256(text).substr(0, 6))] = text;
  // Enough is kept for the scan to refuse it, and not so much that it could not be read back.
  while (candidates.size() > most_candidates + 1) candidates.erase(std::prev(candidates.end()));
  for (auto& [name, text] : candidates) text.resize(std::min(text.size(), kb::max_candidate_bytes + 1));
  save_tree(request.folder / candidates_folder, candidates);
  TurnResult sealed{.envelope = result.envelope, .handoff = {.status = result.handoff.status}};
  sealed.envelope.text.clear();
  return sealed;
}

void perform_study(const Phase& phase, Action action) {
  if (action == Action::measure) scan_round(phase);
  if (action == Action::finalize) file_passed_lessons(phase);
}

bool has_delivered_lessons(const Phase& phase) {
  return phase.study() && !tree_if_any(phase.workspace.phase_folder(phase.number) / lessons_folder).empty();
}

}  // namespace opsmith
