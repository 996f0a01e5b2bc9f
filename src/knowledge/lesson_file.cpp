#include "knowledge/lesson_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "knowledge/markdown.h"
#include "knowledge/words.h"
#include "mfu/work.h"
#include "util/data/document.h"
#include "util/data/json.h"

namespace opsmith::kb {
namespace {

constexpr int lesson_format = 1;
constexpr size_t max_body_bytes = size_t{16} << 10U;
constexpr size_t max_derived_title = 100;

/// A file's lines, without their ends.
struct LessonLines {
  Strings lines;
  size_t open = 0;   ///< the first ---
  size_t close = 0;  ///< the second; 0 if there is no front matter

  size_t body_start() const { return close == 0 ? 0 : close + 1; }
  std::string between(size_t first, size_t end) const {
    return join(Strings(lines.data() + first, lines.data() + end), "\n");
  }
};

LessonLines lesson_lines(std::string_view bytes, const std::string& origin) {
  if (const size_t at = first_non_text(bytes); at != std::string_view::npos) {
    throw InputError({origin, 1 + static_cast<int>(std::ranges::count(bytes.substr(0, at), '\n'))},
                     "this is not UTF-8 text; save the file as UTF-8");
  }
  bytes = without_byte_order_mark(bytes);
  LessonLines file{split(replace_all(replace_all(std::string(bytes), "\r\n", "\n"), "\r", "\n"), '\n')};
  const Strings& lines = file.lines;
  while (file.open < lines.size() && trim(lines[file.open]).empty()) ++file.open;
  const auto is_rule = [&](size_t at) { return lines[at].starts_with("---") && trim(lines[at]) == "---"; };
  if (file.open == lines.size() || !is_rule(file.open)) return file;
  for (file.close = file.open + 1; file.close < lines.size(); ++file.close) {
    if (is_rule(file.close)) return file;
  }
  throw InputError({origin, static_cast<int>(file.open) + 1}, "the front matter that starts here has no closing ---");
}

Document front_matter(const LessonLines& file, const std::string& origin) {
  const std::string yaml = file.close == 0 ? "" : file.between(file.open + 1, file.close);
  // Blank lines stand in for those above, so that line numbers hold.
  const std::string text = trim(yaml).empty() ? "{}" : std::string(file.open + 1, '\n') + yaml + "\n";
  return Document::parse(text, origin, "lesson");
}

/// "cpu, opencl" is a list too. One that has `any` is left empty.
Strings listed_names(const Document& list) {
  Strings names;
  for (const std::string& item : list.texts()) {
    for (const std::string& name : split(item, ',')) names.push_back(lowercase(trim(name)));
  }
  std::erase(names, "");
  return std::ranges::contains(names, "any") ? Strings{} : names;
}

Strings known_classes(const Document& list) {
  Strings classes = listed_names(list);
  for (const std::string& name : classes) blaming(list.where(), [&] { return mfu::engine_of(name); });
  return classes;
}

/// The heading that the body starts with, which is then taken out of it, or else its first sentence.
std::string title_from(std::string& body) {
  if (const size_t start = body.find_first_not_of('#'); start > 0 && start < body.size() && body[start] == ' ') {
    const size_t end = std::min(body.find('\n'), body.size());
    std::string heading(trim(body.substr(start, end - start)));
    if (!heading.empty()) body = std::string(trim(body.substr(end)));
    if (!heading.empty()) return head(heading, 2 * max_derived_title);
  }
  std::string sentence = replace_all(body.substr(0, std::min(body.find("\n\n"), body.find("\n```"))), "\n", " ");
  sentence = sentence.substr(0, std::min(sentence.find(". "), sentence.find("。")));
  if (sentence.size() > 1 && sentence.ends_with('.')) sentence.pop_back();
  return head(sentence.empty() ? body.substr(0, body.find('\n')) : sentence, max_derived_title);
}

Lesson lesson_from(const LessonLines& file, const std::string& origin) {
  const Document front = front_matter(file, origin);
  Lesson lesson{.title = replace_all(std::string(trim(printable(front["title"].text()))), "\n", " "),
                .body = std::string(trim(printable(file.between(file.body_start(), file.lines.size())))),
                .targets = listed_names(front["target"]),
                .classes = known_classes(front["classes"]),
                .symptoms = front["symptoms"].texts(),
                .author = front["author"].text(),
                .file = origin};
  if (front["status"]) lesson.status = front["status"].json().get<LessonStatus>();
  for (const Document& entry : front["evidence"].items()) {
    const Testimony& testimony = lesson.evidence.emplace_back(entry.json().get<Testimony>());
    if (testimony.is_measured() && testimony.op.empty()) entry.fail("a measured effect needs its `op`");
  }
  if (lesson.body.size() > max_body_bytes) {
    throw InputError({origin, static_cast<int>(file.body_start()) + 1},
                     "the text is longer than the limit of " + format_bytes(max_body_bytes));
  }
  if (lesson.title.empty()) lesson.title = title_from(lesson.body);
  return lesson;
}

/// JSON is YAML, but for the characters that YAML refuses or takes for a line's end.
std::string yaml_text(const std::string& text) {
  std::string quoted = replace_all(dump_json(text), "\x7F", "\\x7F");
  for (int code = 0x80; code < 0xA0; ++code)
    quoted = replace_all(quoted, std::string{'\xC2', static_cast<char>(code)}, fmt::format("\\x{:X}", code));
  for (const auto& [raw, escaped] :
       {std::pair{"\u2028", "\\L"}, {"\u2029", "\\P"}, {"\uFFFE", "\\uFFFE"}, {"\uFFFF", "\\uFFFF"}})
    quoted = replace_all(quoted, raw, escaped);
  return quoted;
}

std::string yaml_list(const Strings& items) {
  Strings quoted;
  for (const std::string& item : items) quoted.push_back(yaml_text(item));
  return "[" + join(quoted, ", ") + "]";
}

/// One line for each entry, so that git can merge them.
Strings standing_lines(const Lesson& lesson) {
  Strings lines{"status: " + status_name(lesson.status)};
  if (!lesson.evidence.empty()) lines.emplace_back("evidence:");
  for (const Testimony& testimony : lesson.evidence) {
    const Json entry = testimony;
    Strings fields;
    for (const auto& [key, value] : entry.items())
      fields.push_back(key + ": " + (key == "effect" ? value.get<std::string>() : yaml_text(value)));
    lines.push_back("  - {" + join(fields, ", ") + "}");
  }
  return lines;
}

/// Nothing for front matter whose keys do not each start a line.
std::optional<Strings> lines_without_standing(const LessonLines& file, const std::string& origin) {
  std::map<size_t, std::string> key_at;
  for (const auto& [key, value] : front_matter(file, origin).entries()) {
    const size_t line = value.where().line - 1;
    if (line >= file.close || !matches_any({"?([\"'])" + key + "?([\"'])*( ):*"}, file.lines[line])) return {};
    key_at[line] = key;
  }
  Strings kept;
  bool is_ours = false;
  for (size_t line = 0; line < file.close; ++line) {
    if (key_at.contains(line)) is_ours = key_at[line] == "status" || key_at[line] == "evidence";
    if (!is_ours || file.lines[line].starts_with('#')) kept.push_back(file.lines[line]);
  }
  return kept;
}

}  // namespace

Lesson parse_lesson(const std::string& bytes, const std::string& origin) {
  const LessonLines file = lesson_lines(bytes, origin);
  if (file.close == 0) throw InputError({origin, 1}, "a lesson starts with front matter, between two lines of ---");
  Lesson lesson = lesson_from(file, origin);
  if (const std::string excess = excess_code(lesson.text()); !excess.empty())
    throw InputError({origin, static_cast<int>(file.body_start()) + 1}, excess);
  return lesson;
}

Lesson parse_draft(const std::string& bytes, const std::string& origin) {
  Lesson lesson = lesson_from(lesson_lines(bytes, origin), origin);
  if (lesson.title.empty()) throw InputError({origin, 1}, "the lesson has no text");
  return lesson;
}

std::string format_lesson(const Lesson& lesson) {
  std::string text = fmt::format("---\nformat: {}\n", lesson_format);
  if (!lesson.title.empty()) {
    text += fmt::format("title: {}\ntarget: {}\nclasses: {}\nsymptoms: {}\n", yaml_text(lesson.title),
                        lesson.targets.empty() ? "any" : yaml_list(lesson.targets),
                        lesson.classes.empty() ? "any" : yaml_list(lesson.classes), yaml_list(lesson.symptoms));
  }
  if (!lesson.author.empty()) text += fmt::format("author: {}\n", yaml_text(lesson.author));
  return text + join(standing_lines(lesson), "\n") + "\n---\n" + (lesson.body.empty() ? "" : lesson.body + "\n");
}

std::string with_standing(const std::string& bytes, const Lesson& lesson) {
  const LessonLines file = lesson_lines(bytes, lesson.file);
  std::optional<Strings> lines = lines_without_standing(file, lesson.file);
  if (!lines) return format_lesson(lesson);
  std::ranges::move(standing_lines(lesson), std::back_inserter(*lines));
  lines->insert(lines->end(), file.lines.data() + file.close, file.lines.data() + file.lines.size());
  const char* line_end = !bytes.contains("\r\n") ? "\n" : "\r\n";
  return std::string(bytes.starts_with(byte_order_mark) ? byte_order_mark : "") + join(*lines, line_end) + line_end;
}

}  // namespace opsmith::kb
