#include "mfu/json_text.h"

#include <optional>
#include <string_view>

#include "util/base/text.h"
#include "util/data/json.h"

namespace opsmith::mfu {
namespace {

constexpr const char* json_blanks = " \t\r\n";

/// The place after the string that starts at `at`, or else after that one character.
size_t after_token(const std::string& text, size_t at) {
  if (text[at] != '"') return at + 1;
  for (++at; at < text.size() && text[at] != '"'; ++at) at += text[at] == '\\' ? 1 : 0;
  return at + 1;
}

struct TextSpan {
  size_t begin;
  size_t end;
};

std::optional<TextSpan> value_span(const std::string& text, const std::string& key) {
  std::optional<TextSpan> span;
  bool inside = false;
  int depth = 0;
  for (size_t at = 0, previous = 0; at < text.size(); at = text.find_first_not_of(json_blanks, after_token(text, at))) {
    const char token = text[at];
    if (depth == 1 && token == ':' && text.compare(previous, key.size() + 2, '"' + key + '"') == 0) {
      span = {text.find_first_not_of(json_blanks, at + 1), 0};
      inside = true;
    } else if (depth == 1 && inside && (token == ',' || token == '}')) {
      span->end = after_token(text, previous);
      inside = false;
    }
    if (token == '{' || token == '[') ++depth;
    if (token == '}' || token == ']') --depth;
    previous = at;
  }
  return span;
}

}  // namespace

Json parse_foreign_json(const std::string& text, const std::string& origin) {
  std::string strict;
  for (size_t at = 0; at < text.size();) {
    size_t next = after_token(text, at);
    std::string_view token = std::string_view(text).substr(at, next - at);
    for (const std::string_view word : {"NaN", "Infinity", "-Infinity"}) {
      if (text.compare(at, word.size(), word) != 0) continue;
      token = "null";
      next = at + word.size();
    }
    strict += token;
    at = next;
  }
  Json document = parse_json(strict, origin, RepeatedKeys::refuse);
  if (!document.is_object()) throw InputError({origin}, "is not a JSON object");
  return document;
}

std::string with_member(const std::string& text, const std::string& key, const Json& value) {
  const std::string written = replace_all(dump_json(value, 2), "\n", "\n  ");
  if (const auto span = value_span(text, key)) return text.substr(0, span->begin) + written + text.substr(span->end);
  const size_t end = text.find_last_not_of(json_blanks, text.rfind('}') - 1) + 1;
  return text.substr(0, end) + (text[end - 1] == '{' ? "" : ",") + "\n  \"" + key + "\": " + written + text.substr(end);
}

}  // namespace opsmith::mfu
