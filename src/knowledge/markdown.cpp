#include "knowledge/markdown.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "util/base/text.h"
#include "util/source/cpp_tokens.h"

namespace opsmith::kb {
namespace {

/// About 30 lines.
constexpr size_t most_code_tokens = 400;

struct Fence {
  std::string_view marks;  ///< empty if the line is no fence
  std::string_view info;
  size_t indent = 0;
};

Fence fence_on(std::string_view line) {
  const size_t start = line.find_first_not_of(" \t>-*+.)0123456789");
  if (start == std::string_view::npos || (line[start] != '`' && line[start] != '~')) return {};
  const size_t end = std::min(line.find_first_not_of(line[start], start), line.size());
  if (end - start < 3 || line.find('`', end) != std::string_view::npos) return {};
  return {line.substr(start, end - start), trim(line.substr(end)), start};
}

bool defines_entry_point(std::string_view markdown) {
  std::string dense(markdown);
  std::erase_if(dense, [](unsigned char letter) { return std::isspace(letter) != 0; });
  constexpr std::string_view start = "voidkernel(";
  for (size_t at = dense.find(start); at != std::string::npos; at = dense.find(start, at + 1)) {
    const size_t close = dense.find(')', at);
    if (close != std::string::npos && dense.compare(close, 2, "){") == 0) return true;
  }
  return false;
}

}  // namespace

std::string Snippet::extension() const {
  if (matches_any({"", "c", "cc", "cpp", "c++", "cxx", "h", "hpp"}, language)) return ".cpp";
  if (matches_any({"cl", "opencl"}, language)) return ".cl";
  if (matches_any({"cu", "cuda"}, language)) return ".cu";
  return matches_any({"asc", "ascendc"}, language) ? ".asc" : "";
}

std::vector<Snippet> snippets_in(std::string_view markdown) {
  std::vector<Snippet> snippets;
  const Strings lines = split(markdown, '\n');
  Fence open;
  for (size_t index = 0; index < lines.size(); ++index) {
    const std::string& line = lines[index];
    const Fence fence = fence_on(line);
    if (open.marks.empty()) {
      open = fence;
      const std::string language = lowercase(open.info.substr(0, open.info.find_first_of(" \t,{")));
      if (!open.marks.empty()) snippets.push_back({language, "", static_cast<int>(index) + 2});
    } else if (fence.marks.starts_with(open.marks) && fence.info.empty()) {
      open = {};
    } else {
      // Inside a list or a quotation, each line repeats the fence's indentation, which is no part of the code.
      const size_t indent = std::min({open.indent, line.find_first_not_of(" \t>"), line.size()});
      snippets.back().code += line.substr(indent) + '\n';
    }
  }
  return snippets;
}

std::string excess_code(std::string_view markdown) {
  if (defines_entry_point(markdown)) return "it defines `kernel`, and a lesson never carries an operator's kernel";
  size_t tokens = 0;
  for (const Snippet& snippet : snippets_in(markdown)) tokens += cpp_tokens(snippet.code).size();
  if (tokens <= most_code_tokens) return "";
  return fmt::format("its snippets have {} tokens, and a lesson may have {}: keep the idea, and drop the rest", tokens,
                     most_code_tokens);
}

}  // namespace opsmith::kb
