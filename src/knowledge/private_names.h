#pragma once

#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "knowledge/corpus.h"
#include "util/proc/sandbox.h"
#include "util/source/cpp_tokens.h"

namespace opsmith::kb {

struct PrivateName {
  std::string name;
  bool is_path = false;
  int line = 0;      ///< in the lesson
  std::string file;  ///< of the source
};

/// Finds the identifiers, macros and include paths of lessons that the source has, and that nothing public has.
/// In code every name counts, but for everyday ones such as `sum`. In prose only those count that cannot be
/// plain words, such as pack_tile, PackTile or pack().
class NameFinder {
 public:
  /// The lessons are Markdown.
  explicit NameFinder(const Strings& lessons);

  /// Both may be called from several threads. `tokens` are those of `text`.
  void read_source(const CorpusFile& file, std::string_view text, const std::vector<CppToken>& tokens);
  void read_public(const CorpusFile& file, std::string_view text);

  /// The compiler's own headers are public too. It is asked only if a name is still in doubt.
  void read_standard_headers(SandboxKind sandbox);

  std::vector<PrivateName> private_in(size_t lesson) const;

 private:
  struct Suspect {
    std::string source_file;  ///< the first by name that has it
    bool is_public = false;
    bool is_source_file = false;
    bool in_doubt() const { return !source_file.empty() && !is_public; }
  };
  struct TextHash : std::hash<std::string_view> {
    using is_transparent = void;
  };
  using Suspects = std::unordered_map<std::string, Suspect, TextHash, std::equal_to<>>;

  void blame(Suspect& suspect, const std::string& file);

  std::vector<std::vector<PrivateName>> uses_;  ///< by lesson
  Suspects names_;
  Suspects paths_;
  std::mutex mutex_;
};

}  // namespace opsmith::kb
