#include "review/lint/functions.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "review/lint/token_list.h"
#include "util/base/text.h"

namespace opsmith::review {
namespace {

/// The tokens outside directives. Where two branches of an #if each open a brace, only the first is kept.
std::vector<CppToken> balanced_code(const std::vector<CppToken>& tokens) {
  struct Branch {
    size_t start;
    int depth;
    bool is_alternative;
  };
  std::vector<CppToken> code;
  std::vector<Branch> open;
  int depth = 0;
  for (const CppToken& token : tokens) {
    if (!token.in_directive) {
      code.push_back(token);
      depth += static_cast<int>(token.text == "{") - static_cast<int>(token.text == "}");
    }
    if (token.kind != CppToken::Kind::directive) continue;
    const std::string_view word = trim(token.text.substr(1));
    if (word.starts_with("if")) open.push_back({code.size(), depth, false});
    if (open.empty() || !(word.starts_with("el") || word == "endif")) continue;
    if (open.back().is_alternative && depth != open.back().depth) {
      code.resize(open.back().start);
      depth = open.back().depth;
    }
    open.back() = {code.size(), depth, true};
    if (word == "endif") open.pop_back();
  }
  return code;
}

/// Walks declarations, and steps over each body that it finds.
class FunctionFinder : TokenList {
 public:
  using TokenList::TokenList;

  std::vector<FunctionSpan> find() {
    for (size_t at = 0; at < size(); ++at) at = step(at);
    return std::move(found_);
  }

 private:
  /// What has been read of the current declaration.
  struct Declaration {
    std::optional<FunctionSpan> function;
    bool has_initializers = false;  ///< a constructor's
    size_t end_of_parameters = 0;
  };

  bool in_parameters(size_t at) const { return at < current_.end_of_parameters && current_.end_of_parameters < size(); }

  /// Returns the last token that it has read.
  size_t step(size_t at) {
    if (is(at, {"template"}) && is(at + 1, {"<"})) return end_of_angles(at + 1);
    if (is(at, {"operator"})) return read_operator(at);
    if (is(at, {"("})) return read_parentheses(at);
    if (is(at, {"["})) return read_brackets(at);
    if (is(at, {"{"})) return read_brace(at);
    if (is(at, {":"}) && current_.function && !is(at - 1, {"public", "private", "protected"})) {
      current_.has_initializers = true;
    } else if (is(at, {";", "}", "namespace", "class", "struct", "union", "enum"}) && !in_parameters(at)) {
      current_ = {};
    }
    return at;
  }

  size_t end_of_angles(size_t at) const {
    for (int depth = 0; at < size() && !is(at, {";", "{"}); ++at) {
      if (is(at, {"("})) at = partner(at);
      if (is(at, {"<"})) ++depth;
      if (is(at, {">", ">>"})) depth -= static_cast<int>(token(at).text.size());
      if (depth <= 0) return at;
    }
    return at - 1;
  }

  /// Lambdas may stand among the arguments, so the walk goes on inside.
  size_t read_parentheses(size_t at) {
    size_t name = at - 1;
    if (is(name, {"__attribute__", "__declspec", "alignas", "decltype", "noexcept", "requires"})) return partner(at);
    if (is(name, {">"})) {  // f<int>(
      while (name > 0 && !is(name, {"<", ";", "{", "}", ")"})) --name;
      name = is(name, {"<"}) ? name - 1 : size();
    }
    const bool is_attribute = is(name - 1, {"class", "struct", "union"});
    if (!in_parameters(at) && is_name(name) && !is_attribute && !current_.has_initializers)
      start_function(name, std::string(token(name).text), at);
    return at;
  }

  size_t read_operator(size_t first) {
    std::string name = "operator";
    size_t at = first + 1;
    for (; at < size() && (at == first + 1 || !is(at, {"(", ";"})); ++at)
      name += (token(at).kind == CppToken::Kind::punctuation ? "" : " ") + std::string(token(at).text);
    if (!is(at, {"("})) return at - 1;
    start_function(first, name, at);
    return at;
  }

  void start_function(size_t first, std::string name, size_t parameters) {
    if (is(first - 1, {"~"})) name.insert(0, token(--first).text);
    for (; is(first - 1, {"::"}) && is_name(first - 2); first -= 2)
      name.insert(0, std::string(token(first - 2).text) + "::");
    current_ = {.function = FunctionSpan{std::move(name), token(first).line}, .end_of_parameters = partner(parameters)};
  }

  size_t read_brackets(size_t at) {
    if (!is(at - 1, {"=", "(", ",", "{"}) || is(at + 1, {"["})) return partner(at);
    size_t body = partner(at) + 1;
    while (body < size() && !is(body, {"{", ";", "=", ")", "}"})) body = (is(body, {"("}) ? partner(body) : body) + 1;
    if (!is(body, {"{"})) return body - 1;
    const bool is_named = is(at - 1, {"="}) && is_name(at - 2);
    return record({is_named ? std::string(token(at - 2).text) : "(lambda)", token(at).line}, body);
  }

  size_t read_brace(size_t at) {
    const bool is_member_value = current_.has_initializers && (is_name(at - 1) || is(at - 1, {">"}));
    if (in_parameters(at) || is_member_value) return partner(at);
    const auto function = std::exchange(current_, {}).function;
    return function ? record(*function, at) : at;
  }

  size_t record(FunctionSpan function, size_t body) {
    function.last_line = token(std::min(partner(body), size() - 1)).line;
    found_.push_back(std::move(function));
    return partner(body);
  }

  Declaration current_;
  std::vector<FunctionSpan> found_;
};

}  // namespace

std::vector<FunctionSpan> find_functions(const std::vector<CppToken>& tokens) {
  return FunctionFinder(balanced_code(tokens)).find();
}

}  // namespace opsmith::review
