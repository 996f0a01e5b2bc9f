#include "agent/brief/template.h"

#include <algorithm>
#include <kainjow/mustache.hpp>

#include "util/base/error.h"
#include "util/base/text.h"
#include "util/fs/paths.h"

namespace opsmith {
namespace {

constexpr int max_part_depth = 4;

std::string prepare_template(const std::string& text, const std::string& origin, const TemplateValues& values,
                             int depth);

std::string prepare_part(const std::string& name, const Location& where, const TemplateValues& values, int depth) {
  const fs::path folder = resource_dir() / "briefs/parts";
  Strings known;
  for (const auto& entry : fs::directory_iterator(folder)) known.push_back(entry.path().stem());
  std::ranges::sort(known);
  if (!std::ranges::contains(known, name)) throw InputError(where, unknown_name("part", name, known));
  if (depth == max_part_depth) throw InputError(where, "parts are nested too deeply");
  const fs::path file = folder / (name + ".md");
  return prepare_template(read_file(file), file, values, depth + 1);
}

/// Does what the library leaves undone: refuses unknown keys, reads parts, and drops the line of a tag
/// that stands alone.
std::string prepare_template(const std::string& text, const std::string& origin, const TemplateValues& values,
                             int depth) {
  std::string prepared;
  size_t done = 0;
  for (size_t open = text.find("{{"); open != std::string::npos; open = text.find("{{", done)) {
    const Location where{origin,
                         1 + static_cast<int>(std::ranges::count(std::string_view(text).substr(0, open), '\n'))};
    const size_t close = text.find("}}", open);
    if (close == std::string::npos) throw InputError(where, "this {{ is never closed");
    std::string_view tag = trim(std::string_view(text).substr(open + 2, close - open - 2));
    const std::string sigil(tag.find_first_of("#^/>!") == 0 ? tag.substr(0, 1) : "");
    const std::string name(trim(tag.substr(sigil.size())));
    prepared += text.substr(done, open - done);
    done = close + 2;
    if (sigil == ">") {
      prepared += prepare_part(name, where, values, depth);
    } else if (sigil != "!") {
      if (!values.contains(name)) throw InputError(where, unknown_name("key", name, keys_of(values)));
      prepared.append("{{").append(sigil).append(name).append("}}");
    }
    const bool starts_line = open == 0 || text[open - 1] == '\n';
    if (!sigil.empty() && starts_line && text.compare(done, 1, "\n") == 0) ++done;
  }
  return prepared + text.substr(done);
}

}  // namespace

std::string fill_template(const std::string& text, const std::string& origin, const TemplateValues& values) {
  if (!text.contains("{{")) return text;
  const std::string prepared = prepare_template(replace_all(text, "\r\n", "\n"), origin, values, 0);
  // The library drops a blank line that follows a section's tag. So it is shown no line ends: each becomes the value
  // {{line_end}}. A brace just before one would then read as a part of that tag, so it becomes a value too.
  kainjow::mustache::mustache parsed(replace_all(replace_all(prepared, "{\n", "{{brace}}\n"), "\n", "{{line_end}}"));
  if (!parsed.is_valid()) throw InputError({origin}, parsed.error_message());
  parsed.set_custom_escape([](const std::string& raw) { return raw; });
  kainjow::mustache::data data;
  data.set("brace", "{");
  data.set("line_end", "\n");
  for (const auto& [name, value] : values) {
    data.set(name, value.empty() ? kainjow::mustache::data(false) : kainjow::mustache::data(value));
  }
  return parsed.render(data);
}

}  // namespace opsmith
