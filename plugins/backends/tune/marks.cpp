#include "marks.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <span>
#include <sstream>

#include "mfu/audit.h"
#include "util/source/python_tokens.h"

namespace opsmith::tune {
namespace {

using Line = std::span<const CppToken>;

/// Nothing for an ordinary comment.
std::optional<Strings> listed_choices(const CppToken& token) {
  if (token.kind != CppToken::Kind::comment) return std::nullopt;
  std::string_view text = trim(token.text.substr(token.text.starts_with('#') ? 1 : 2));
  if (!text.starts_with("tune:")) return std::nullopt;
  text = text.substr(0, std::min({text.find("*/"), text.find("//"), text.find('#')})).substr(5);
  std::istringstream words(replace_all(std::string(text), ",", " "));
  Strings choices;
  for (std::string word; words >> word;) {
    if (!std::ranges::contains(choices, word)) choices.push_back(word);
  }
  return choices;
}

/// The token at `at`, with its sign if it has one.
std::string_view signed_text(Line line, size_t at) {
  const bool has_sign = at >= 2 && line[at - 1].text == "-" && line[at - 2].kind == CppToken::Kind::punctuation &&
                        line[at - 2].text != ")" && line[at - 2].text != "]";
  return {line[has_sign ? at - 1 : at].text.begin(), line[at].text.end()};
}

/// The last token that is one of the choices, or else the last number or bool.
std::optional<size_t> find_value(Line line, const Strings& choices) {
  std::optional<size_t> listed, literal;
  for (size_t at = 0; at < line.size(); ++at) {
    if (std::ranges::contains(choices, signed_text(line, at))) listed = at;
    if (line[at].kind == CppToken::Kind::number || matches_any({"[Tt]rue", "[Ff]alse"}, std::string(line[at].text)))
      literal = at;
  }
  return listed ? listed : literal;
}

std::string name_before(Line line, size_t value) {
  std::string name = fmt::format("line{}", line[value].line);
  for (const CppToken& token : line.first(value)) {
    if (token.text == "=") break;
    if (token.kind == CppToken::Kind::identifier) name = token.text;
  }
  return name;
}

}  // namespace

bool is_python(const std::string& file) { return file.ends_with(".py"); }

MarkedKernel::MarkedKernel(FileTree kernel) : kernel_(std::move(kernel)) {
  for (const auto& [file, text] : kernel_) {
    if (mfu::is_audited_source(file) || is_python(file)) read_marks(file, text);
  }
}

void MarkedKernel::read_marks(const std::string& file, const std::string& text) {
  const auto tokens = (is_python(file) ? python_tokens : cpp_tokens)(text, CppComments::keep);
  for (size_t at = 0, line_start = 0; at < tokens.size(); ++at) {
    if (tokens[at].line != tokens[line_start].line) line_start = at;
    auto choices = listed_choices(tokens[at]);
    if (!choices) continue;
    const Line line = Line(tokens).subspan(line_start, at - line_start);
    line_start = at;
    const auto value = find_value(line, *choices);
    if (!value || choices->empty()) {
      faults_.push_back(
          fmt::format("{}:{}: {}", file, tokens[at].line,
                      value ? "the mark lists no choices" : "the mark has no value before it on its line"));
      continue;
    }
    const std::string_view written = signed_text(line, *value);
    if (!std::ranges::contains(*choices, written)) choices->emplace_back(written);
    // Numbers are sorted, because the search assumes that neighbours in the list give similar times.
    if (std::ranges::all_of(*choices, [](const std::string& word) { return parse_number(word).has_value(); }))
      std::ranges::stable_sort(*choices, {}, [](const std::string& word) { return *parse_number(word); });
    marks_.push_back({file, static_cast<size_t>(written.data() - text.data()), written.size(),
                      name_before(line, *value), *choices,
                      static_cast<size_t>(std::ranges::find(*choices, written) - choices->begin())});
  }
}

FileTree MarkedKernel::with_values(const Strings& values) const {
  FileTree files = kernel_;
  // From the end, so that the earlier offsets hold.
  for (size_t i = marks_.size(); i-- > 0;) files[marks_[i].file].replace(marks_[i].offset, marks_[i].length, values[i]);
  return files;
}

std::string MarkedKernel::family() const { return tree_sha256(with_values(Strings(marks_.size(), "?"))); }

std::optional<Point> MarkedKernel::locate(const MarkedKernel& relative) const {
  Point point;
  for (const Mark& theirs : relative.marks_) {
    const Strings& choices = marks_.at(point.size()).choices;
    const auto found = std::ranges::find(choices, theirs.choices[theirs.written]);
    if (found == choices.end()) return std::nullopt;
    point.push_back(found - choices.begin());
  }
  return point;
}

FileTree MarkedKernel::variant(const Point& point) const {
  Strings values;
  for (size_t i = 0; i < marks_.size(); ++i) values.push_back(marks_[i].choices[point[i]]);
  return with_values(values);
}

std::string MarkedKernel::describe(const Point& point) const {
  Strings words;
  for (size_t i = 0; i < marks_.size(); ++i) words.push_back(marks_[i].name + "=" + marks_[i].choices[point[i]]);
  return join(words, " ");
}

}  // namespace opsmith::tune
