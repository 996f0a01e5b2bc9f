#include "util/source/python_tokens.h"

#include <algorithm>
#include <cctype>
#include <string>

namespace opsmith {
namespace {

bool is_python_digit(char letter) { return std::isdigit(static_cast<unsigned char>(letter)) != 0; }

/// Bytes beyond ASCII are parts of names in other scripts.
bool is_in_python_name(char letter) {
  const auto byte = static_cast<unsigned char>(letter);
  return std::isalnum(byte) != 0 || letter == '_' || byte >= 0x80;
}

/// Each of these takes the rest of the source, from the token's first character.
size_t python_string_length(std::string_view rest) {
  const std::string triple(3, rest.front());
  const std::string_view quote = rest.substr(0, rest.starts_with(triple) ? 3 : 1);
  for (size_t at = quote.size(); at < rest.size(); ++at) {
    if (rest.substr(at).starts_with(quote)) return at + quote.size();
    if (rest[at] == '\n' && quote.size() == 1) return at;  // it was never closed
    if (rest[at] == '\\') ++at;
  }
  return rest.size();
}

size_t python_number_length(std::string_view rest) {
  const bool is_hexadecimal = rest.starts_with("0x") || rest.starts_with("0X");
  size_t length = 1;
  for (; length < rest.size(); ++length) {
    const char letter = rest[length];
    const bool follows_exponent = !is_hexadecimal && (rest[length - 1] == 'e' || rest[length - 1] == 'E');
    const bool is_its_sign = follows_exponent && (letter == '-' || letter == '+');
    if (!is_in_python_name(letter) && letter != '.' && !is_its_sign) break;
  }
  return length;
}

CppToken first_python_token(std::string_view rest) {
  const char first = rest.front();
  if (first == '#') return {.text = rest.substr(0, rest.find_first_of("\r\n")), .kind = CppToken::Kind::comment};
  if (first == '"' || first == '\'')
    return {.text = rest.substr(0, python_string_length(rest)), .kind = CppToken::Kind::string};
  if (is_python_digit(first) || (first == '.' && rest.size() > 1 && is_python_digit(rest[1])))
    return {.text = rest.substr(0, python_number_length(rest)), .kind = CppToken::Kind::number};
  if (!is_in_python_name(first)) return {.text = rest.substr(0, 1), .kind = CppToken::Kind::punctuation};
  return {.text = {rest.begin(), std::ranges::find_if_not(rest, is_in_python_name)},
          .kind = CppToken::Kind::identifier};
}

}  // namespace

std::vector<CppToken> python_tokens(std::string_view source, CppComments comments) {
  std::vector<CppToken> tokens;
  for (int line = 1; !source.empty();) {
    CppToken token = first_python_token(source);
    token.line = line;
    const bool is_space = std::isspace(static_cast<unsigned char>(source.front())) != 0;
    const bool is_dropped = token.kind == CppToken::Kind::comment && comments == CppComments::drop;
    if (!is_space && !is_dropped) tokens.push_back(token);
    line += static_cast<int>(std::ranges::count(token.text, '\n'));
    source.remove_prefix(token.text.size());
  }
  return tokens;
}

}  // namespace opsmith
