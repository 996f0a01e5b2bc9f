#include "util/source/without_comments.h"

#include "util/base/text.h"
#include "util/source/cpp_tokens.h"

namespace opsmith {

std::string cpp_without_comments(std::string_view source) {
  std::string kept;
  const CppToken* last = nullptr;
  const std::vector<CppToken> tokens = cpp_tokens(source);
  for (const CppToken& token : tokens) {
    // In a directive, a space can matter: "#define F(x)" and "#define F (x)" differ.
    const bool touches_last = last != nullptr && last->text.end() == token.text.begin();
    if (token.in_directive) kept += touches_last ? "#" : "# ";
    kept.append(token.text).append("\n");
    last = &token;
  }
  return kept;
}

std::string python_without_comments(std::string_view source) {
  std::string kept;
  std::string_view open_quotes;  // of a string that began on an earlier line
  bool is_continued = false;
  for (std::string& line : split(source, '\n')) {
    const size_t first_mark = line.find_first_of("#'\"");
    const bool is_code = open_quotes.empty() && !is_continued;
    if (is_code && first_mark != std::string::npos && line[first_mark] == '#') line.resize(first_mark);
    if (is_code && line.find_first_of("'\"") == std::string::npos) line.resize(line.find_last_not_of(" \t\r") + 1);
    if (is_code && line.empty()) continue;
    kept += line + "\n";
    is_continued = line.ends_with("\\") || line.ends_with("\\\r");
    for (size_t at = 0; at + 3 <= line.size(); ++at) {
      for (const std::string_view quotes : {R"(""")", "'''"}) {
        if (line.compare(at, 3, quotes) != 0 || !(open_quotes.empty() || open_quotes == quotes)) continue;
        open_quotes = open_quotes.empty() ? quotes : "";
        at += 2;
        break;
      }
    }
  }
  return kept;
}

}  // namespace opsmith
