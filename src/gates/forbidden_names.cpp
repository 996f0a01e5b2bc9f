#include "gates/forbidden_names.h"

#include <set>
#include <utility>

namespace opsmith {
namespace {

/// Joins continued lines, as a compiler does first. Blank lines make up for them, so later lines keep their numbers.
std::string with_lines_joined(const std::string& source) {
  std::string joined;
  size_t owed = 0;
  for (std::string& line : split(source, '\n')) {
    if (line.ends_with('\r')) line.pop_back();
    ++owed;
    const bool goes_on = line.ends_with('\\');
    joined.append(line, 0, line.size() - (goes_on ? 1 : 0));
    if (!goes_on) joined.append(std::exchange(owed, 0), '\n');
  }
  return joined;
}

bool is_word(const CppToken& token) {
  return token.kind == CppToken::Kind::identifier || token.kind == CppToken::Kind::keyword;
}

/// What the word at `last` may be called: c, b::c and a::b::c. Parts that ## joins are one name.
Strings names_ending_at(const std::vector<CppToken>& tokens, size_t last) {
  Strings names{std::string(tokens[last].text)};
  for (size_t at = last; at >= 2 && is_word(tokens[at - 2]); at -= 2) {
    const std::string_view joint = tokens[at - 1].text;
    if (joint != "::" && joint != "##") break;
    names.push_back(std::string(tokens[at - 2].text) + (joint == "::" ? "::" : "") + names.back());
  }
  return names;
}

/// The namespaces of using-directives, whose names then need no qualifier.
Strings opened_namespaces(const std::vector<CppToken>& tokens) {
  Strings opened;
  for (size_t at = 0; at + 2 < tokens.size(); ++at) {
    if (tokens[at].text != "using" || tokens[at + 1].text != "namespace") continue;
    std::string name;
    for (at += 2; at < tokens.size() && (is_word(tokens[at]) || tokens[at].text == "::"); ++at) name += tokens[at].text;
    opened.push_back(name.starts_with("::") ? name.substr(2) : name);
  }
  return opened;
}

Strings names_at(const std::vector<CppToken>& tokens, size_t at, const std::set<std::string>& namespaces) {
  if (tokens[at].kind == CppToken::Kind::include) {
    const std::string header(tokens[at].contents());
    return {header, fs::path(header).filename()};
  }
  if (!is_word(tokens[at])) return {};
  Strings names = names_ending_at(tokens, at);
  const std::string written = names.back();
  const bool is_member = at > 0 && (tokens[at - 1].text == "." || tokens[at - 1].text == "->");
  for (const std::string& opened : namespaces) {
    if (!is_member) names.push_back(opened + "::" + written);
  }
  return names;
}

}  // namespace

std::vector<NameUse> find_names(const FileTree& files, const Strings& patterns, const Target& target) {
  FileTree joined;
  for (const auto& [file, text] : files) joined[file] = with_lines_joined(text);
  std::map<std::string, std::vector<CppToken>> code;
  std::set<std::string> included;
  std::set<std::string> namespaces;
  for (const auto& [file, text] : joined) {
    for (const CppToken& token : code[file] = target.language_of(file).tokens(text)) {
      // A string too, since a macro may stand for the name of a header.
      if (token.kind == CppToken::Kind::include || token.kind == CppToken::Kind::string)
        included.insert(fs::path(token.contents()).filename());
    }
  }
  std::erase_if(code, [&](const auto& file) {
    return matches_any({"*.md", "*.rst", "*.txt"}, file.first) && !included.contains(fs::path(file.first).filename());
  });
  for (const auto& [file, tokens] : code) {
    for (const std::string& opened : opened_namespaces(tokens)) namespaces.insert(opened);
  }

  std::vector<NameUse> uses;
  for (const auto& [file, tokens] : code) {
    for (size_t at = 0; at < tokens.size(); ++at) {
      for (const std::string& name : names_at(tokens, at, namespaces)) {
        if (!matches_any(patterns, name)) continue;
        uses.push_back({name, file, tokens[at].line});
        break;
      }
    }
  }
  return uses;
}

}  // namespace opsmith
