#include <cctype>

#include "batch/output/documents.h"
#include "batch/output/wording.h"
#include "util/base/markup.h"

namespace opsmith::batch {
namespace {

bool is_markup(std::string_view text, size_t at) {
  const auto is_letter = [&](size_t place) {
    return place < text.size() && std::isalnum(static_cast<unsigned char>(text[place])) != 0;
  };
  switch (text[at]) {
    case '_':
      return !is_letter(at - 1) || !is_letter(at + 1);  // inside a name it is plain
    // These would make links of bare addresses.
    case ':': return text.substr(at).starts_with("://");
    case '.': return at >= 3 && lowercase(text.substr(at - 3, 3)) == "www";
    default: return std::string_view("\\`*[]|~#@").contains(text[at]);
  }
}

/// For text that does not start a line.
std::string markdown_text(std::string_view text) {
  std::string escaped;
  for (size_t at = 0; at < text.size(); ++at) {
    if (is_markup(text, at)) escaped += '\\';
    escaped += text[at];
  }
  return escape_markup(escaped);
}

std::string markdown_table(const std::vector<Strings>& table) {
  std::string text;
  for (const Strings& row : table) {
    for (const std::string& cell : row) text += "| " + markdown_text(cell) + " ";
    text += "|\n";
    if (&row == table.data()) text += "|" + join(Strings(row.size(), "---"), "|") + "|\n";
  }
  return text;
}

}  // namespace

std::string markdown_summary(const BatchSummary& summary) {
  std::string text = "# " + markdown_text(headline(summary)) + "\n\n## Regressions since the night before\n\n";
  if (summary.regressions.empty()) {
    text += summary.night == 1 ? "None: this is the first night.\n" : "None.\n";
  } else {
    text += markdown_table(regression_table(summary));
  }
  if (const auto trouble = trouble_table(summary); trouble.size() > 1)
    text += "\n## Not passed\n\n" + markdown_table(trouble);
  text += "\n## The night\n\n";
  for (const std::string& remark : closing_remarks(summary)) text += "- " + markdown_text(remark) + "\n";
  return text + "\n## Operators\n\n" + markdown_table(operator_table(summary));
}

}  // namespace opsmith::batch
