#include "util/data/expression.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace opsmith {

struct Expression::Node {
  enum class Kind { literal, name, operation };
  Kind kind = Kind::literal;
  Value literal;
  std::string word;  ///< the name or the operator
  std::vector<Node> operands;
};

namespace {

using Node = Expression::Node;

Node operation(std::string word, std::vector<Node> operands) {
  return {Node::Kind::operation, {}, std::move(word), std::move(operands)};
}

bool is_name_letter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || letter == '.';
}

/// Recursive descent.
class ExpressionParser {
 public:
  explicit ExpressionParser(std::string_view text) : rest_(text) {}

  Node parse() {
    Node root = conditional();
    if (!trim(rest_).empty()) fail("an operator");
    return root;
  }

 private:
  [[noreturn]] void fail(std::string_view wanted) const {
    throw InputError(trim(rest_).empty() ? fmt::format("expected {} at the end", wanted)
                                         : fmt::format("expected {} at '{}'", wanted, head(trim(rest_), 20)));
  }

  bool take(std::string_view token) {
    rest_ = trim(rest_);
    if (!rest_.starts_with(token)) return false;
    if (is_name_letter(token[0]) && rest_.size() > token.size() && is_name_letter(rest_[token.size()])) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!take(token)) fail(fmt::format("'{}'", token));
  }

  Node conditional() {
    Node test = chain({"or", "||"}, &ExpressionParser::conjunction);
    if (!take("?")) return test;
    Node yes = conditional();
    expect(":");
    return operation("?", {std::move(test), std::move(yes), conditional()});
  }

  /// Nesting is bounded because each level of it costs about a dozen stack frames.
  Node bracketed() {
    if (++depth_ > Expression::max_depth)
      throw InputError(fmt::format("nested deeper than the limit of {} levels", Expression::max_depth));
    Node inner = conditional();
    --depth_;
    return inner;
  }

  Node conjunction() { return chain({"and", "&&"}, &ExpressionParser::negation); }
  Node negation() { return take("not") ? operation("!", {negation()}) : comparison(); }
  Node sum() { return chain({"+", "-"}, &ExpressionParser::product); }
  Node product() { return chain({"*", "//", "/", "%"}, &ExpressionParser::atom); }

  /// Does not chain: `1 <= k <= n` would silently mean something else than it reads.
  Node comparison() {
    Node left = sum();
    for (const char* word : {"==", "!=", "<=", ">=", "<", ">"}) {
      if (take(word)) return operation(word, {std::move(left), sum()});
    }
    return left;
  }

  Node chain(std::initializer_list<const char*> words, Node (ExpressionParser::*operand)()) {
    Node left = (this->*operand)();
    while (true) {
      const auto* const word = std::ranges::find_if(words, [&](const char* token) { return take(token); });
      if (word == words.end()) return left;
      Node joined = operation(*word, {});
      joined.operands.push_back(std::move(left));
      joined.operands.push_back((this->*operand)());
      left = std::move(joined);
    }
  }

  Node atom() {
    if (take("-")) return operation("-", {Node{.literal = 0}, atom()});
    if (take("!")) return operation("!", {atom()});
    if (take("true")) return {.literal = true};
    if (take("false")) return {.literal = false};
    if (take("(")) {
      Node inner = bracketed();
      expect(")");
      return inner;
    }
    for (const char* quote : {"'", "\""}) {
      if (!take(quote)) continue;
      const std::string text(rest_.substr(0, rest_.find(quote)));
      rest_.remove_prefix(text.size());
      expect(quote);
      return {.literal = text};
    }
    return word();
  }

  Node word() {
    if (rest_.empty() || !is_name_letter(rest_[0])) fail("a number or a name");
    const bool is_number = std::isdigit(static_cast<unsigned char>(rest_[0])) != 0 || rest_[0] == '.';
    size_t end = 1;
    const auto is_exponent_sign = [&] {
      return is_number && (rest_[end] == '-' || rest_[end] == '+') && (rest_[end - 1] == 'e' || rest_[end - 1] == 'E');
    };
    while (end < rest_.size() && (is_name_letter(rest_[end]) || is_exponent_sign())) ++end;
    const std::string text(rest_.substr(0, end));
    const auto number = parse_number(text);
    if (is_number && !number) fail("a number");
    rest_.remove_prefix(end);
    if (const auto whole = parse_integer(text)) return {.literal = *whole};
    if (number) return {.literal = *number};
    if (!take("(")) return {.kind = Node::Kind::name, .word = text};
    if (text != "min" && text != "max") throw InputError(unknown_name("function", text, {"min", "max"}));
    Node call = bracketed();
    while (take(",")) call = operation(text, {std::move(call), bracketed()});
    expect(")");
    return call;
  }

  std::string_view rest_;
  int depth_ = 0;
};

bool is_conjunction(const std::string& word) { return word == "and" || word == "&&"; }
bool is_disjunction(const std::string& word) { return word == "or" || word == "||"; }

Value real_arithmetic(const std::string& word, double a, double b) {
  if (word == "+") return a + b;
  if (word == "-") return a - b;
  if (word == "*") return a * b;
  if (word == "/") return a / b;
  return word == "//" ? std::floor(a / b) : a - b * std::floor(a / b);
}

Value arithmetic(const std::string& word, const Value& a, const Value& b) {
  if ((word[0] == '/' || word == "%") && b.real() == 0) throw InputError("division by zero");
  const Value result = real_arithmetic(word, a.real(), b.real());
  if (!std::isfinite(result.real())) throw InputError("the result is too large");
  // Integers stay integers while a double holds them exactly. Past that, only FLOP counts remain.
  const bool whole = word != "/" && a.type() != Value::Type::real && b.type() != Value::Type::real;
  return whole && std::abs(result.real()) < 0x1p53 ? Value(result.integer()) : result;
}

Value apply_binary(const std::string& word, const Value& a, const Value& b) {
  if (word == "==" || word == "!=") {
    const bool texts = a.type() == Value::Type::text && b.type() == Value::Type::text;
    return (texts ? a == b : a.real() == b.real()) == (word == "==");
  }
  if (word == "<") return a.real() < b.real();
  if (word == "<=") return a.real() <= b.real();
  if (word == ">") return a.real() > b.real();
  if (word == ">=") return a.real() >= b.real();
  if (word == "min") return b.real() < a.real() ? b : a;
  if (word == "max") return b.real() > a.real() ? b : a;
  return arithmetic(word, a, b);
}

Value evaluate_node(const Node& node, const Expression::Lookup& lookup) {
  if (node.kind == Node::Kind::literal) return node.literal;
  if (node.kind == Node::Kind::name) return lookup(node.word);
  const auto operand = [&](size_t index) { return evaluate_node(node.operands[index], lookup); };
  if (node.word == "!") return !operand(0).truth();
  if (node.word == "?") return operand(operand(0).truth() ? 1 : 2);
  if (is_conjunction(node.word)) return operand(0).truth() && operand(1).truth();
  if (is_disjunction(node.word)) return operand(0).truth() || operand(1).truth();
  return apply_binary(node.word, operand(0), operand(1));
}

Value::Type type_of(const Node& node, const Expression::Lookup& sample,
                    const std::function<void(const std::string&, const std::string&)>& on_compare) {
  if (node.kind != Node::Kind::operation) return evaluate_node(node, sample).type();
  size_t texts = 0;
  Value::Type last = Value::Type::real;
  for (const Node& operand : node.operands) {
    last = type_of(operand, sample, on_compare);
    if (last == Value::Type::text) ++texts;
  }
  const bool equality = node.word == "==" || node.word == "!=";
  if (texts > 0 && (!equality || texts != 2)) throw InputError("text can only be compared with text, by == or !=");
  for (size_t side = 0; side < texts; ++side) {
    const Node& name = node.operands[side];
    const Node& other = node.operands[1 - side];
    if (name.kind == Node::Kind::name && other.kind == Node::Kind::literal) on_compare(name.word, other.literal.text());
  }
  if (node.word == "?") return last;
  const bool logical = is_conjunction(node.word) || is_disjunction(node.word) || node.word.find_first_of("!=<>") == 0;
  return logical ? Value::Type::boolean : Value::Type::real;
}

void collect_names(const Node& node, Strings& names) {
  if (node.kind == Node::Kind::name && std::ranges::find(names, node.word) == names.end()) names.push_back(node.word);
  for (const Node& operand : node.operands) collect_names(operand, names);
}

template <class Work>
auto quoting(const Expression& expression, const Work& work) {
  try {
    return work();
  } catch (const InputError& error) {
    throw InputError(expression.where(), fmt::format("in '{}': {}", head(expression.text(), 80), error.what()));
  }
}

}  // namespace

Expression::Expression(std::string text, Location where) : text_(std::move(text)), where_(std::move(where)) {
  root_ = quoting(*this, [&] {
    if (text_.size() > max_length) throw InputError(fmt::format("longer than the limit of {} characters", max_length));
    return std::make_shared<const Node>(ExpressionParser(text_).parse());
  });
}

Strings Expression::names() const {
  Strings found;
  collect_names(*root_, found);
  return found;
}

Value Expression::evaluate(const Lookup& lookup) const {
  return quoting(*this, [&] { return evaluate_node(*root_, lookup); });
}

int64_t Expression::evaluate_integer(const Lookup& lookup) const {
  return quoting(*this, [&] { return evaluate_node(*root_, lookup).integer(); });
}

Value::Type Expression::check_types(
    const Lookup& sample, const std::function<void(const std::string&, const std::string&)>& on_compare) const {
  return quoting(*this, [&] { return type_of(*root_, sample, on_compare); });
}

}  // namespace opsmith
