#include "util/source/token_runs.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

namespace opsmith {

std::vector<uint64_t> token_runs(std::span<const CppToken> tokens, size_t length) {
  std::vector<uint64_t> spelling(tokens.size());
  std::vector<size_t> distance(tokens.size());
  std::unordered_map<std::string_view, size_t> last_use;
  for (size_t i = 0; i < tokens.size(); ++i) {
    if (tokens[i].kind == CppToken::Kind::identifier) {
      distance[i] = i - std::exchange(last_use.try_emplace(tokens[i].text, i).first->second, i);
    } else {
      spelling[i] = std::hash<std::string_view>{}(tokens[i].text);
    }
  }
  std::vector<uint64_t> runs;
  for (size_t start = 0; start + length <= tokens.size(); ++start) {
    uint64_t hash = 0;
    for (size_t i = 0; i < length; ++i)
      hash = hash * 0x100000001B3 + spelling[start + i] + (distance[start + i] <= i ? distance[start + i] : 0) + 1;
    runs.push_back(hash);
  }
  return runs;
}

size_t covered_tokens(std::span<const size_t> starts, size_t length) {
  size_t covered = 0;
  size_t end = 0;
  for (const size_t start : starts) {
    covered += start + length - std::max(start, end);
    end = start + length;
  }
  return covered;
}

}  // namespace opsmith
