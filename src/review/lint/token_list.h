#pragma once

#include <algorithm>
#include <initializer_list>
#include <utility>
#include <vector>

#include "util/source/cpp_tokens.h"

namespace opsmith::review {

/// Tokens with their brackets paired. A question about a place past either end has the answer no, so
/// `at - 1` needs no guard.
class TokenList {
 public:
  explicit TokenList(std::vector<CppToken> tokens) : tokens_(std::move(tokens)), partners_(size(), size()) {
    std::vector<size_t> open;
    for (size_t at = 0; at < size(); ++at) {
      if (is(at, {"(", "[", "{"})) open.push_back(at);
      if (is(at, {")", "]", "}"}) && !open.empty()) {
        partners_[open.back()] = at;
        partners_[at] = open.back();
        open.pop_back();
      }
    }
  }

  size_t size() const { return tokens_.size(); }
  const CppToken& token(size_t at) const { return tokens_.at(at); }
  /// The bracket that pairs with this one, or size() if none does.
  size_t partner(size_t at) const { return partners_.at(at); }

  bool is(size_t at, std::initializer_list<std::string_view> texts) const {
    return at < size() && std::find(texts.begin(), texts.end(), tokens_[at].text) != texts.end();
  }
  bool is_kind(size_t at, CppToken::Kind kind) const { return at < size() && tokens_[at].kind == kind; }
  bool is_name(size_t at) const { return is_kind(at, CppToken::Kind::identifier); }

 private:
  std::vector<CppToken> tokens_;
  std::vector<size_t> partners_;
};

}  // namespace opsmith::review
