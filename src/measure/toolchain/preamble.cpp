#include "measure/toolchain/preamble.h"

#include <algorithm>

#include "util/base/text.h"

namespace opsmith {
namespace {

std::string_view skip_comments(std::string_view text) {
  while (true) {
    text = trim(text);
    const bool is_block = text.starts_with("/*");
    if (!is_block && !text.starts_with("//")) return text;
    const size_t end = is_block ? text.find("*/", 2) : text.find('\n');
    // A backslash may continue the comment on the next line.
    if (end == std::string_view::npos || text.substr(0, end).contains('\\')) return text;
    text.remove_prefix(end + (is_block ? 2 : 1));
  }
}

/// Whether the file held nothing else, so that what follows its include is still preamble.
bool collect_includes(const FileTree& files, const std::string& file, int depth, Strings& lines) {
  std::string_view text = without_byte_order_mark(files.at(file));
  const auto take = [&](std::string_view word) {
    if (!text.starts_with(word)) return false;
    text.remove_prefix(word.size());
    return true;
  };
  while (!(text = skip_comments(text)).empty()) {
    if (take("#pragma once") || take("#include \"op.h\"")) continue;
    const bool is_system = take("#include <");
    if (!is_system && !take("#include \"")) return false;
    const std::string name(text.substr(0, text.find_first_of(">\"\n")));
    if (!take(name + (is_system ? ">" : "\""))) return false;
    if (is_system) {
      lines.push_back("#include <" + name + ">\n");
      continue;
    }
    const std::string local = (fs::path(file).parent_path() / name).lexically_normal();
    if (depth > 4 || !files.contains(local) || !collect_includes(files, local, depth + 1, lines)) return false;
  }
  return true;
}

}  // namespace

std::string system_preamble(const FileTree& files, const std::string& file) {
  Strings lines;
  collect_includes(files, file, 0, lines);
  return join(lines, "");
}

}  // namespace opsmith
