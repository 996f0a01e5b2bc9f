#pragma once

#include <optional>
#include <string>
#include <vector>

#include "knowledge/corpus.h"
#include "knowledge/lesson.h"
#include "util/fs/file_tree.h"
#include "util/proc/sandbox.h"

namespace opsmith::kb {

/// A lesson that shares this many tokens with one file of the source is a copy. tools/benchmarks/knowledge.py
/// measures what each choice gets wrong.
inline constexpr size_t copied_tokens = 48;

inline constexpr size_t max_candidate_bytes = size_t{32} << 10U;

/// What lessons are scanned against.
struct Material {
  fs::path source;
  Strings public_folders;
  std::string target;  ///< builds the snippets
  SandboxKind sandbox = SandboxKind::bubblewrap;

  std::vector<CorpusFile> public_files() const;
  /// Those that are neither public nor prose. None is an InputError.
  std::vector<CorpusFile> source_files() const;
};

struct Refusal {
  std::string rule;    ///< one of scan_rules()
  std::string reason;  ///< a stable code
  int line = 0;
  std::string detail;  ///< may quote the source's names
};
OPSMITH_DECLARE_JSON(Refusal);

struct Scanned {
  std::string name;
  std::vector<Refusal> refusals;
  size_t shared_tokens = 0;
  std::optional<Lesson> lesson;  ///< only if nothing refuses it
};

struct ScanReport {
  size_t files = 0;  ///< of the source, that were read
  uintmax_t bytes = 0;
  Strings skipped;  ///< not text
  std::vector<Scanned> candidates;
};

Strings scan_rules();

/// Judges each candidate, a lesson's text by its file's name, and reads the source once for all of them. It
/// writes nothing. If it reads no source, that is an InputError.
ScanReport scan(const FileTree& candidates, const Material& material);

/// An agent's text as a candidate for `target`: it chooses neither its status nor its evidence. One that holds
/// too much code, or any run of `own_files`, is an InputError.
Lesson proposal(const std::string& text, const std::string& origin, const std::string& target,
                const std::vector<FileTree>& own_files = {});

}  // namespace opsmith::kb
