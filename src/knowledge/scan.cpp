#include "knowledge/scan.h"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>
#include <set>

#include "knowledge/copies.h"
#include "knowledge/lesson_file.h"
#include "knowledge/private_names.h"
#include "knowledge/snippet_compiler.h"
#include "util/base/parallel.h"
#include "util/data/json.h"

namespace opsmith::kb {

OPSMITH_DEFINE_JSON(Refusal, rule, reason, line, detail)

namespace {

constexpr size_t most_snippets = 8;

std::vector<CppToken> tokens_after(std::string_view text, int lines_before) {
  std::vector<CppToken> tokens = cpp_tokens(text);
  for (CppToken& token : tokens) token.line += lines_before;
  return tokens;
}

/// A candidate before it meets the source.
struct Candidate {
  std::string name;
  Lesson draft;
  /// What is scanned: the file with plain line ends and no control characters, which could hide a name, followed by any
  /// text that its front matter spells with YAML escapes.
  std::string text;
  std::string fault;  ///< if it is malformed; it then has no text
};

Candidate read_candidate(const std::string& name, const std::string& bytes) {
  try {
    if (bytes.size() > max_candidate_bytes)
      throw InputError({name}, "is larger than the limit of " + format_bytes(max_candidate_bytes));
    Candidate candidate{name, parse_draft(bytes, name),
                        printable(replace_all(replace_all(bytes, "\r\n", "\n"), "\r", "\n"))};
    const std::string one_line = replace_all(candidate.text, "\n", " ");
    Strings front = candidate.draft.symptoms;
    front.push_back(replace_all(candidate.draft.title, " [...]", ""));
    for (const std::string& words : front) {
      if (!one_line.contains(words)) candidate.text += "\n" + printable(words);
    }
    return candidate;
  } catch (const InputError& error) {
    return {.name = name, .fault = error.what()};
  }
}

/// One call of scan.
class Scanner {
 public:
  Scanner(const Strings& texts, const Material& material)
      : material_(material), public_files_(material.public_files()), names_(texts), copies_(texts) {}

  ScanReport read_material() {
    const std::vector<CorpusFile> source = material_.source_files();
    parallel_for(public_files_.size(), usable_cores().size(), [&](size_t index) { read_public(public_files_[index]); });
    ScanReport report;
    std::mutex mutex;
    parallel_for(source.size(), usable_cores().size(), [&](size_t index) {
      const CorpusFile& file = source[index];
      const bool is_text = read_source(file);
      const std::scoped_lock lock(mutex);
      if (!is_text) report.skipped.push_back(file.name);
      report.files += is_text ? 1 : 0;
      report.bytes += is_text ? file.bytes : 0;
    });
    if (report.files == 0) throw InputError({material_.source}, "holds no source as text, so nothing was compared");
    std::ranges::sort(report.skipped);
    names_.read_standard_headers(material_.sandbox);
    return report;
  }

  Scanned judge(size_t index, const Candidate& candidate) {
    const Copy& copy = copies_.copy_in(index);
    Scanned scanned{.name = candidate.name, .shared_tokens = copy.tokens};
    std::vector<Refusal>& refusals = scanned.refusals;
    for (const PrivateName& found : names_.private_in(index)) {
      refusals.push_back({"names", found.is_path ? "PRIVATE_INCLUDE" : "PRIVATE_NAME", found.line,
                          fmt::format("'{}' is in the source ({}), and in no public header", found.name, found.file)});
    }
    if (copy.tokens >= copied_tokens) {
      refusals.push_back({"shape", "COPIED_SHAPE", copy.line,
                          fmt::format("{} tokens from here on are those of {}:{}, whatever their names and layout",
                                      copy.tokens, copy.file, copy.file_line)});
    }
    if (const std::string excess = excess_code(candidate.draft.text()); !excess.empty())
      refusals.push_back({"form", "TOO_MUCH_CODE", 1, excess});
    if (!candidate.fault.empty()) refusals.push_back({"form", "MALFORMED_LESSON", 1, candidate.fault});
    compile_snippets(candidate.text, refusals);
    if (refusals.empty()) scanned.lesson = candidate.draft;
    return scanned;
  }

 private:
  bool read_source(const CorpusFile& file) {
    return read_in_pieces(file, [&](std::string_view text, int lines_before) {
      std::vector<CppToken> tokens = tokens_after(text, lines_before);
      names_.read_source(file, text, tokens);
      copies_.read_source(file.name, std::move(tokens));
    });
  }

  void read_public(const CorpusFile& file) {
    read_in_pieces(file, [&](std::string_view text, int /*lines_before*/) {
      names_.read_public(file, text);
      copies_.read_public(cpp_tokens(text));
    });
  }

  void compile_snippets(const std::string& text, std::vector<Refusal>& refusals) {
    std::vector<Snippet> snippets = snippets_in(text);
    std::erase_if(snippets, [](const Snippet& snippet) { return snippet.extension().empty(); });
    if (snippets.size() > most_snippets) {
      refusals.push_back({"form", "TOO_MUCH_CODE", 1, fmt::format("a lesson has at most {} snippets", most_snippets)});
      return;
    }
    for (const Snippet& snippet : snippets) {
      if (!compiler_) compiler_.emplace(material_.target, public_files_, material_.sandbox);
      const std::string errors = compiler_->errors_in(snippet);
      if (errors.empty()) continue;
      refusals.push_back({"snippets", "SNIPPET_FAILED", snippet.line,
                          "it does not compile against the public headers alone:\n" + head(trim(errors), 1500)});
    }
  }

  const Material& material_;
  std::vector<CorpusFile> public_files_;
  NameFinder names_;
  CopyFinder copies_;
  std::optional<SnippetCompiler> compiler_;
};

}  // namespace

std::vector<CorpusFile> Material::public_files() const {
  std::vector<CorpusFile> files;
  for (const std::string& folder : public_folders) std::ranges::move(files_under(folder), std::back_inserter(files));
  return files;
}

std::vector<CorpusFile> Material::source_files() const {
  std::set<fs::path> public_paths;
  for (const CorpusFile& file : public_files()) public_paths.insert(fs::canonical(file.path));
  std::vector<CorpusFile> files = files_under(source);
  std::erase_if(files, [&](const CorpusFile& file) {
    return file.bytes == 0 || file.is_prose() ||
           (!public_paths.empty() && public_paths.contains(fs::canonical(file.path)));
  });
  if (files.empty()) throw InputError({source}, "holds no source that is not public, so nothing can be compared");
  return files;
}

Strings scan_rules() { return {"form", "names", "shape", "snippets"}; }

ScanReport scan(const FileTree& candidates, const Material& material) {
  std::vector<Candidate> read;
  Strings texts;
  for (const auto& [name, bytes] : candidates) texts.push_back(read.emplace_back(read_candidate(name, bytes)).text);
  Scanner scanner(texts, material);
  ScanReport report = scanner.read_material();
  for (size_t index = 0; index < read.size(); ++index) report.candidates.push_back(scanner.judge(index, read[index]));
  return report;
}

Lesson proposal(const std::string& text, const std::string& origin, const std::string& target,
                const std::vector<FileTree>& own_files) {
  const Lesson draft = parse_draft(text, origin);
  if (const std::string excess = excess_code(draft.text()); !excess.empty()) throw InputError({origin}, excess);
  CopyFinder copies({draft.text() + "\n" + join(draft.symptoms, "\n")});
  for (const FileTree& files : own_files) {
    for (const auto& [name, code] : files) copies.read_source(name, cpp_tokens(code));
  }
  if (const Copy& copy = copies.copy_in(0); copy.tokens > 0) {
    throw InputError({origin}, fmt::format("it has the code of {}:{}, and a lesson never carries an operator's kernel",
                                           copy.file, copy.file_line));
  }
  return {.title = draft.title,
          .body = draft.body,
          .targets = {lowercase(target)},
          .classes = draft.classes,
          .symptoms = draft.symptoms};
}

}  // namespace opsmith::kb
