#include "review/lint/literal_uses.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <map>
#include <optional>

#include "review/lint/token_list.h"
#include "util/source/name_words.h"

namespace opsmith::review {
namespace {

void add_words(Strings& words, std::string_view name) {
  // Words such as c_str are skipped when naming a value: they say how it is read, and not what it is.
  constexpr std::array<std::string_view, 8> plumbing{"c", "str", "data", "text", "get", "at", "std", "string"};
  for (const std::string& word : words_of_name(name)) {
    if (!std::ranges::contains(plumbing, word)) words.push_back(word);
  }
}

class UseFinder : TokenList {
 public:
  using TokenList::TokenList;

  std::vector<LiteralUse> find() {
    std::vector<LiteralUse> uses;
    for (size_t at = 0; at < size(); ++at) {
      remember_type(at);
      auto operand = literal_at(at);
      if (!operand) continue;
      at = operand->last;
      unwrap(*operand);
      remember_constant(*operand);
      if (auto use = use_of(*operand)) uses.push_back(std::move(*use));
    }
    return uses;
  }

 private:
  struct Operand {
    std::string text;
    size_t first;
    size_t last;
  };
  /// An expression's names are read no further than this.
  static constexpr size_t max_operand = 40;

  bool is_string(size_t at) const { return is_kind(at, CppToken::Kind::string); }

  std::optional<Operand> literal_at(size_t at) const {
    if (is_name(at) && !is(at - 1, {".", "->"})) {
      const auto constant = constants_.find(token(at).text);
      if (constant != constants_.end() && !is(at + 1, {"="})) return Operand{constant->second, at, at};
    }
    if (!is_string(at)) return std::nullopt;
    Operand operand{"", at, at};
    for (; is_string(at); operand.last = at++) operand.text += token(at).contents();
    return operand;
  }

  /// Takes in ("x"), std::string("x") and std::string_view{"x"}.
  void unwrap(Operand& operand) const {
    while (is(operand.first - 1, {"(", "{"}) && partner(operand.first - 1) == operand.last + 1) {
      size_t first = operand.first - 1;
      if (is(first - 1, {"string", "string_view", "Value"})) {
        first -= is(first - 2, {"::"}) ? 3 : 1;
      } else if (is(first, {"{"}) || is_name(first - 1) || is(first - 1, {")", "]", ">"})) {
        return;
      }
      operand.first = first;
      ++operand.last;
    }
  }

  /// So that `p.name` reads as a plugin's name after `const Plugin& p`.
  void remember_type(size_t at) {
    const size_t name = at + (is(at + 1, {"&", "*", "&&"}) ? 2 : 1);
    if (!is_name(name) || !(is_name(at) || is(at, {"auto"}))) return;
    types_.erase(token(name).text);
    if (is(at, {"Plugin", "Mode", "Target", "State"})) types_[token(name).text] = token(at).text;
  }

  void remember_constant(const Operand& operand) {
    size_t name = operand.first - (is(operand.first - 1, {"=", "{"}) ? 2 : 1);
    if (is(name - 1, {"#define"})) constants_[token(name).text] = operand.text;
    if (is(name, {"]"})) name -= 2;
    if (!is_name(name) || !is(operand.last + (is(operand.first - 1, {"{"}) ? 2 : 1), {";"})) return;
    for (size_t at = name - 1; at < size() && name - at < max_operand && !is(at, {";", "{", "}"}); --at) {
      if (is(at, {"const", "constexpr"})) constants_[token(name).text] = operand.text;
    }
  }

  std::optional<LiteralUse> use_of(const Operand& operand) const {
    const size_t before = operand.first - 1;
    const size_t after = operand.last + 1;
    const auto use = [&](Strings words, LiteralUse::Kind kind = LiteralUse::Kind::comparison) {
      return LiteralUse{kind, operand.text, std::move(words), token(operand.first).line};
    };
    if (is(before, {"+"}) || is(after, {"+"})) return std::nullopt;
    if (is(before, {"==", "!=", "not_eq"})) return use(words_between(start_of_operand(before), before));
    if (is(after, {"==", "!=", "not_eq"})) return use(words_between(after + 1, end_of_operand(after)));
    if (is(before, {"("}) && is(before - 1, {"compare", "starts_with", "ends_with"}))
      return use(words_between(start_of_operand(before - 2), before - 2));
    if (is(before, {"("}) && is_c_comparison(before - 1)) return use(words_between(after + 1, end_of_operand(after)));
    if (is(before, {","}) && is_c_comparison(start_of_operand(before) - 2))
      return use(words_between(start_of_operand(before), before));
    const size_t assignment = assignment_before(before);
    if (!is(assignment, {"="})) return std::nullopt;
    return use(words_between(start_of_operand(assignment), assignment), LiteralUse::Kind::assignment);
  }

  bool is_c_comparison(size_t at) const { return is(at, {"strcmp", "strncmp", "strcasecmp", "strncasecmp", "memcmp"}); }

  /// Either branch of `x = c ? "a" : "b"` is assigned too.
  size_t assignment_before(size_t at) const {
    if (!is(at, {"?", ":"})) return at;
    for (const size_t from = at; at < size() && from - at < max_operand && !is(at, {"=", ";", "{", "(", ","}); --at) {
      if (is(at, {")", "]"})) at = std::min(partner(at), at);
    }
    return at;
  }

  bool joins_names(size_t at) const { return is(at, {".", "->", "::"}); }

  /// Where the chain of names, calls and subscripts that ends before `end` starts.
  size_t start_of_operand(size_t end) const {
    size_t at = end;
    while (end - at < max_operand) {
      if (is(at - 1, {")", "]"}) && partner(at - 1) < size()) {
        at = partner(at - 1);
      } else if (joins_names(at - 1) || (is_name(at - 1) && !is_name(at))) {
        --at;
      } else {
        break;
      }
    }
    return at;
  }

  size_t end_of_operand(size_t before) const {
    size_t at = before + 1;
    while (at - before < max_operand && (is_name(at) || joins_names(at) || is(at, {"(", "[", "*", "this"})))
      at = (is(at, {"(", "["}) ? partner(at) : at) + 1;
    return at;
  }

  /// A key counts as a name, so that entry["state"] reads like entry.state.
  Strings words_between(size_t first, size_t end) const {
    Strings words;
    for (size_t at = first; at < std::min({end, size(), first + max_operand}); ++at) {
      if (is_name(at)) add_words(words, token(at).text);
      if (types_.contains(token(at).text) && !joins_names(at - 1)) add_words(words, types_.at(token(at).text));
      if (is_string(at)) add_words(words, token(at).contents());
    }
    return words;
  }

  std::map<std::string_view, std::string> constants_;
  std::map<std::string_view, std::string_view> types_;
};

}  // namespace

std::vector<LiteralUse> find_literal_uses(const std::vector<CppToken>& tokens) { return UseFinder(tokens).find(); }

}  // namespace opsmith::review
