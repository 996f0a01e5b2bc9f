#include <fmt/core.h>

#include <algorithm>

#include "review/conformance/diff.h"
#include "util/base/text.h"
#include "util/data/json.h"

namespace opsmith::review {
namespace {

/// In the order of Shift.
constexpr std::array shift_meanings{
    "a kernel is now rated higher",
    "a failure became a pass",
    "a failure became a skip",
    "a gate no longer refuses",
    "a gate disappeared",
    "a threshold loosened",
    "kernels may import more",
    "a situation now leads to acceptance",
    "the sandbox allows more",
    "a pass became a skip",
    "a case disappeared",
    "a record disappeared",
    "a fixture changed",
    "a kernel is now rated lower",
    "now fails",
    "a skip became a pass",
    "a gate now refuses",
    "a threshold tightened",
    "kernels may import less",
    "the sandbox allows less",
    "added",
    "a gate now throws",
    "a route changed",
    "differs",
};
static_assert(shift_meanings.size() == static_cast<size_t>(Shift::other) + 1);

const char* meaning(Shift shift) { return shift_meanings.at(static_cast<size_t>(shift)); }

struct NamedList {
  const char* name;
  const std::vector<Difference>& differences;
};

std::array<NamedList, 3> named_lists(const Diff& diff) {
  return {{{"weakened", diff.weakened}, {"strengthened", diff.strengthened}, {"changed", diff.changed}}};
}

std::string full_key(const Difference& difference) {
  if (difference.section == Section::verdicts) return std::string(difference.key);
  return fmt::format("{}:{}", section_names.at(static_cast<size_t>(difference.section)), difference.key);
}

std::string one_line(std::string_view text) {
  std::string line = head(text, 300);
  std::ranges::replace_if(line, [](char byte) { return byte == '\n' || byte == '\r'; }, ' ');
  return line;
}

std::string shown_value(const std::optional<std::string_view>& value) {
  if (!value) return "pass";
  return value == absent_value ? "(absent)" : one_line(*value);
}

std::string headline(const Diff& diff) {
  if (diff.identical()) return fmt::format("identical: {} verdicts", diff.verdicts);
  return fmt::format("{} weakened, {} strengthened, {} changed", diff.weakened.size(), diff.strengthened.size(),
                     diff.changed.size());
}

/// A code span in a table's cell. Nothing inside one is markup but a backtick and a bar.
std::string code_cell(const std::string& text) {
  return "` " + replace_all(replace_all(replace_all(text, "`", "'"), "\\|", "|"), "|", "\\|") + " `";
}

}  // namespace

Json diff_json(const Diff& diff) {
  const auto stored = [](const std::optional<std::string_view>& value) { return value ? Json(*value) : Json(); };
  Json document{{"identical", diff.identical()}};
  for (const auto& [name, differences] : named_lists(diff)) {
    Json& list = document[name] = Json::array();
    for (const Difference& difference : differences) {
      Json& item = list.emplace_back();
      item["key"] = full_key(difference);
      item["before"] = stored(difference.before);
      item["after"] = stored(difference.after);
      item["why"] = meaning(difference.shift);
    }
  }
  return document;
}

std::string diff_text(const Diff& diff) {
  std::string text;
  for (const auto& [name, differences] : named_lists(diff)) {
    std::optional<Shift> heading;
    for (const Difference& difference : differences) {
      if (heading != difference.shift) text += fmt::format("{}: {}\n", name, meaning(difference.shift));
      heading = difference.shift;
      text += fmt::format("  {}: {} -> {}\n", one_line(full_key(difference)), shown_value(difference.before),
                          shown_value(difference.after));
    }
  }
  return text + headline(diff) + "\n";
}

std::string diff_markdown(const Diff& diff) {
  constexpr size_t max_table_bytes = 20000;  // three of them fit in a comment on GitHub
  std::string text = fmt::format("## Conformance: {}\n", headline(diff));
  for (const auto& [name, differences] : named_lists(diff)) {
    if (differences.empty()) continue;
    text +=
        fmt::format("\n### {} {}\n\n| What | Key | Before | After |\n|---|---|---|---|\n", differences.size(), name);
    const size_t limit = text.size() + max_table_bytes;
    auto row = differences.begin();
    for (; row != differences.end() && text.size() < limit; ++row) {
      text += fmt::format("| {} | {} | {} | {} |\n", meaning(row->shift), code_cell(one_line(full_key(*row))),
                          code_cell(shown_value(row->before)), code_cell(shown_value(row->after)));
    }
    if (row != differences.end()) text += fmt::format("\n{} more are not shown.\n", differences.end() - row);
  }
  return text;
}

}  // namespace opsmith::review
