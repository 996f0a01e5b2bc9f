#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "util/fs/files.h"

namespace opsmith::kb {

struct CorpusFile {
  fs::path path;
  std::string name;  ///< from its root
  uintmax_t bytes = 0;

  /// C, or one of its descendants.
  bool is_code() const;
  /// A README or a license, whose words are nobody's names.
  bool is_prose() const;
};

/// The files under `root`, which may be one file, by name. Links are followed, each folder is entered once, and
/// names that start with a dot are left out. What cannot be listed is an InputError.
std::vector<CorpusFile> files_under(const fs::path& root);

/// Hands over the file in pieces of bounded size, which overlap a little, each with the number of lines before it.
/// False for a file that is not text.
bool read_in_pieces(const CorpusFile& file, const std::function<void(std::string_view, int lines_before)>& visit);

}  // namespace opsmith::kb
