#include "knowledge/copies.h"

#include <algorithm>
#include <map>
#include <set>

#include "knowledge/markdown.h"
#include "util/source/token_runs.h"

namespace opsmith::kb {
namespace {

/// Runs count together if they start within this many tokens of the source.
constexpr size_t near_tokens = 400;

/// Drops what a formatter or a style guide adds.
void keep_shape(std::vector<CppToken>& tokens) {
  std::erase_if(tokens, [](const CppToken& token) {
    return token.kind == CppToken::Kind::include || token.text == "{" || token.text == "}" || token.text == "const";
  });
}

/// A list of names, or a sentence, has the shape of any other.
bool has_shape(std::span<const CppToken> run) {
  std::set<std::string_view> spellings;
  for (const CppToken& token : run) {
    if (token.kind != CppToken::Kind::identifier) spellings.insert(token.text);
  }
  return spellings.size() >= 5;
}

/// Every line in its place, and every fenced one as it is.
std::string fenced_code(const std::string& markdown) {
  std::string code;
  for (const Snippet& snippet : snippets_in(markdown)) {
    code.append(static_cast<size_t>(snippet.line - 1 - std::ranges::count(code, '\n')), '\n');
    code += snippet.code;
  }
  return code;
}

/// For code that stands in the prose or in a comment.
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
  // A copy comes from one place, while chance matches lie all over a long file.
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
  // The lesser, or one short idiom would count for each time that the other side repeats it.
  const size_t shared = std::min(covered_tokens(in_source, run_length), covered_tokens(in_reading, run_length));
  const std::scoped_lock lock(mutex_);
  Copy& most = copies_[reading.lesson];
  if (shared > most.tokens || (shared == most.tokens && file < most.file))
    most = {shared, reading.lines[in_reading.front()], file, tokens[in_source.front()].line};
}

}  // namespace opsmith::kb
