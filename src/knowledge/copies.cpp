#include "knowledge/copies.h"

#include <algorithm>
#include <map>
#include <set>

#include "knowledge/markdown.h"
#include "util/source/token_runs.h"

namespace opsmith::kb {
namespace {

/// Matching runs are taken for one copy only if they start within this many tokens of each other in the source.
constexpr size_t near_tokens = 400;
/// The different tokens other than names that a run needs; see has_shape.
constexpr size_t fewest_spellings = 5;

/// Drops what a formatter or a style guide adds.
void keep_shape(std::vector<CppToken>& tokens) {
  std::erase_if(tokens, [](const CppToken& token) {
    return token.kind == CppToken::Kind::include || token.text == "{" || token.text == "}" || token.text == "const";
  });
}

/// Whether a run has enough different keywords, operators and literals to tell of copying. Names are ignored in
/// comparing, so any list of names, or any sentence, would match any other.
bool has_shape(std::span<const CppToken> run) {
  std::set<std::string_view> spellings;
  for (const CppToken& token : run) {
    if (token.kind != CppToken::Kind::identifier) spellings.insert(token.text);
  }
  return spellings.size() >= fewest_spellings;
}

/// The fenced code alone. Empty lines stand for the prose, so that each line keeps its number.
std::string fenced_code(const std::string& markdown) {
  std::string code;
  for (const Snippet& snippet : snippets_in(markdown)) {
    code.append(static_cast<size_t>(snippet.line - 1 - std::ranges::count(code, '\n')), '\n');
    code += snippet.code;
  }
  return code;
}

/// The whole lesson read as code, to find what was copied into its prose or a comment. Quotes and comment marks are
/// blanked, so that the lexer hides nothing inside them.
std::string all_as_code(std::string markdown) {
  for (const char* mark : {"`", "'", "\"", "//", "/*", "*/"}) markdown = replace_all(markdown, mark, " ");
  return replace_all(markdown, "\n>", "\n");
}

}  // namespace

CopyFinder::CopyFinder(const Strings& lessons) : copies_(lessons.size()) {
  for (size_t lesson = 0; lesson < lessons.size(); ++lesson) {
    for (const std::string& code : {fenced_code(lessons[lesson]), all_as_code(lessons[lesson])})
      add_reading(lesson, cpp_tokens(code));
  }
}

void CopyFinder::add_reading(size_t lesson, std::vector<CppToken> tokens) {
  keep_shape(tokens);
  const std::vector<uint64_t> runs = token_runs(tokens, run_length);
  Reading reading{lesson};
  for (size_t start = 0; start < runs.size(); ++start) {
    reading.lines.push_back(tokens[start].line);
    if (has_shape(std::span(tokens).subspan(start, run_length)))
      places_[runs[start]].emplace_back(readings_.size(), start);
  }
  readings_.push_back(std::move(reading));
}

void CopyFinder::read_public(std::vector<CppToken> tokens) {
  keep_shape(tokens);
  const std::vector<uint64_t> runs = token_runs(tokens, run_length);
  const std::scoped_lock lock(mutex_);
  for (const uint64_t run : runs) places_.erase(run);
}

void CopyFinder::read_source(const std::string& file, std::vector<CppToken> tokens) {
  if (places_.empty()) return;
  keep_shape(tokens);
  const std::vector<uint64_t> runs = token_runs(tokens, run_length);
  std::map<size_t, std::vector<Match>> matches;
  for (size_t start = 0; start < runs.size(); ++start) {
    const auto found = places_.find(runs[start]);
    if (found == places_.end()) continue;
    for (const auto& [reading, place] : found->second) matches[reading].push_back({start, place});
  }
  // Weigh the matches in one window of the source at a time, and move on by a quarter of a window. A copy comes from
  // one place, while chance matches lie all over a long file and must not add up.
  for (const auto& [reading, all] : matches) {
    const auto from = [](const std::vector<Match>& list, size_t token) {
      return std::ranges::lower_bound(list, token, {}, &Match::in_source);
    };
    for (auto first = all.begin(); first != all.end(); first = from(all, first->in_source + near_tokens / 4))
      weigh(readings_[reading], {first, from(all, first->in_source + near_tokens)}, file, tokens);
  }
}

void CopyFinder::weigh(const Reading& reading, std::span<const Match> matches, const std::string& file,
                       const std::vector<CppToken>& tokens) {
  std::vector<size_t> in_source;
  std::vector<size_t> in_reading;
  for (const Match& match : matches) {
    in_source.push_back(match.in_source);
    in_reading.push_back(match.in_reading);
  }
  std::ranges::sort(in_reading);
  // Take the side with fewer matched tokens. Otherwise one short idiom would count once for each time that the other
  // side repeats it.
  const size_t shared = std::min(covered_tokens(in_source, run_length), covered_tokens(in_reading, run_length));
  const std::scoped_lock lock(mutex_);
  Copy& most = copies_[reading.lesson];
  if (shared > most.tokens || (shared == most.tokens && file < most.file))
    most = {shared, reading.lines[in_reading.front()], file, tokens[in_source.front()].line};
}

}  // namespace opsmith::kb
