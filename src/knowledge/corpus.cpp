#include "knowledge/corpus.h"

#include <algorithm>
#include <fstream>
#include <set>

#include "util/base/error.h"
#include "util/base/interrupt.h"
#include "util/base/text.h"

namespace opsmith::kb {

bool CorpusFile::is_code() const {
  return matches_any({"*.@(c|cc|cpp|cxx|h|hh|hpp|hxx|inc|inl|ipp|tcc|cu|cuh|cl|asc|cce|hip)"}, lowercase(name));
}

bool CorpusFile::is_prose() const {
  const std::string last = lowercase(path.filename().native());
  return !is_code() && last != "cmakelists.txt" &&
         matches_any({"*.@(md|rst|txt|html)", "@(readme|license|copying|notice|authors|changelog)*"}, last);
}

std::vector<CorpusFile> files_under(const fs::path& root) {
  try {
    if (!fs::is_directory(root)) return {{root, root.filename(), fs::file_size(root)}};
    std::vector<CorpusFile> files;
    std::set<fs::path> entered{fs::canonical(root)};
    for (auto entry = fs::recursive_directory_iterator(root, fs::directory_options::follow_directory_symlink);
         entry != fs::end(entry); ++entry) {
      std::error_code broken_link;
      const fs::path& path = entry->path();
      if (path.filename().native().starts_with('.') ||
          (entry->is_directory(broken_link) && !entered.insert(fs::canonical(path)).second)) {
        entry.disable_recursion_pending();
      } else if (entry->is_regular_file(broken_link)) {
        files.push_back({path, path.lexically_relative(root), entry->file_size()});
      }
    }
    std::ranges::sort(files, {}, &CorpusFile::name);
    return files;
  } catch (const fs::filesystem_error& error) {
    throw InputError({error.path1().empty() ? root : error.path1()}, "cannot be read: " + error.code().message());
  }
}

bool read_in_pieces(const CorpusFile& file, const std::function<void(std::string_view, int)>& visit) {
  constexpr size_t piece_bytes = size_t{2} << 20U;
  constexpr size_t overlap = size_t{16} << 10U;
  std::ifstream stream(file.path, std::ios::binary);
  if (!stream) throw InputError({file.path}, "cannot be read: " + std::generic_category().message(errno));
  int lines = 0;
  for (uintmax_t start = 0; start < file.bytes;) {
    throw_if_interrupted();
    std::string piece(std::min<uintmax_t>(piece_bytes, file.bytes - start), '\0');
    if (!stream.seekg(static_cast<std::streamoff>(start)).read(piece.data(), std::ssize(piece)))
      throw InputError({file.path}, "cannot be read to its end");
    if (start == 0 && piece.contains('\0')) return false;
    visit(piece, lines);
    if (start + piece.size() == file.bytes) break;
    // The next piece starts with a line, if one is near.
    const size_t line = piece.rfind('\n', piece_bytes - overlap) + 1;
    piece.resize(line > piece_bytes / 2 ? line : piece_bytes - overlap);
    lines += static_cast<int>(std::ranges::count(piece, '\n'));
    start += piece.size();
  }
  return true;
}

}  // namespace opsmith::kb
