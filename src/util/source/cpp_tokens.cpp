#include "util/source/cpp_tokens.h"

#include <algorithm>
#include <cctype>
#include <cstring>
#include <optional>
#include <string>

#include "util/base/text.h"

// clang-format off: the last needs the others, and does not include them.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"  // falsely, inside Wave's string class
#include <boost/wave/cpplexer/re2clex/aq.hpp>
#include <boost/wave/cpplexer/re2clex/scanner.hpp>
#include <boost/wave/cpplexer/re2clex/cpp_re.hpp>
#pragma GCC diagnostic pop
// clang-format on

namespace opsmith {
namespace {

namespace wave = boost::wave;
using WaveScanner = wave::cpplexer::re2clex::Scanner<const char*>;

bool is_word_byte(char byte) { return std::isalnum(static_cast<unsigned char>(byte)) != 0 || byte == '_'; }

/// The source as Wave can scan it, byte for byte, so that offsets hold for both. Wave refuses control
/// characters, knows no UTF-8 names, and moves its buffer for each continued line.
std::string scannable_copy(std::string_view source) {
  std::string copy(source);
  if (copy.starts_with(byte_order_mark)) copy.replace(0, 3, "   ");
  for (size_t at = 0; at < copy.size(); ++at) {
    const auto byte = static_cast<unsigned char>(copy[at]);
    if (byte >= 0x80) {
      copy[at] = 'x';
    } else if (byte != '\n' && std::iscntrl(byte) != 0) {
      copy[at] = ' ';
    } else if (byte == '\\') {
      const size_t length = source.substr(at + 1).starts_with("\r\n") ? 3 : 2;
      if (source.substr(at + length - 1).starts_with('\n')) copy.replace(at, length, length, ' ');
    }
  }
  return copy + '\n';
}

std::optional<CppToken::Kind> kind_of_token(wave::token_id id, std::string_view text) {
  using namespace wave;
  using Kind = CppToken::Kind;
  if (id == T_CCOMMENT || id == T_CPPCOMMENT) return Kind::comment;
  if (id == T_SPACE || id == T_SPACE2 || id == T_NEWLINE) return std::nullopt;
  if (id == T_PP_HHEADER || id == T_PP_QHEADER) return Kind::include;
  if (IS_CATEGORY(id, PPTokenType)) return Kind::directive;
  if (id == T_STRINGLIT || id == T_RAWSTRINGLIT) return Kind::string;
  if (id == T_CHARLIT) return Kind::character;
  if (id == T_IDENTIFIER) return Kind::identifier;
  if (std::isdigit(static_cast<unsigned char>(text[text.size() > 1 && text[0] == '.' ? 1 : 0])) != 0)
    return Kind::number;
  return is_word_byte(text[0]) ? Kind::keyword : Kind::punctuation;
}

/// Drives Wave's scanner over one buffer.
class TokenScanner {
 public:
  explicit TokenScanner(std::string_view source) : text_(scannable_copy(source)), scanner_(nullptr, nullptr) {
    scanner_.bot = scanner_.ptr = reinterpret_cast<unsigned char*>(text_.data());
    scanner_.top = scanner_.lim = scanner_.eof = scanner_.bot + text_.size() + 1;
    scanner_.line = scanner_.column = scanner_.curr_column = 1;
    scanner_.file_name = "";
    scanner_.error_proc = throw_malformed;
    scanner_.act_in_cpp0x_mode = scanner_.detect_pp_numbers = true;
    scanner_.enable_ms_extensions = scanner_.act_in_c99_mode = false;
    scanner_.enable_import_keyword = scanner_.single_line_only = false;
  }

  struct Piece {
    std::optional<CppToken::Kind> kind;  ///< none for white space
    size_t end;
  };

  Piece scan(size_t start) {
    if (const auto end = raw_string_end(start)) return {CppToken::Kind::string, word_end(*end)};
    scanner_.cur = scanner_.bot + start;
    try {
      const wave::token_id id = wave::cpplexer::re2clex::scan(&scanner_);
      size_t end = std::clamp<size_t>(scanner_.cur - scanner_.bot, start + 1, text_.size());
      // An unclosed quote takes its line, or each escaped quote in it would be scanned to the line's end again.
      if (end == start + 1 && (text_[start] == '"' || text_[start] == '\''))
        return {CppToken::Kind::punctuation, text_.find('\n', start)};
      if (id == wave::T_CPPCOMMENT) --end;  // its newline may end a directive
      const auto kind = kind_of_token(id, std::string_view(text_).substr(start, end - start));
      if (kind == CppToken::Kind::number) end = number_end(end);
      if (kind == CppToken::Kind::string || kind == CppToken::Kind::character) end = word_end(end);
      return {kind, end};
    } catch (const Malformed&) {
      if (text_.compare(start, 2, "/*") == 0) return {CppToken::Kind::comment, text_.size()};
      return {CppToken::Kind::identifier, std::max(word_end(start), start + 1)};
    }
  }

  bool ends_line(size_t at) const { return text_[at] == '\n'; }

 private:
  struct Malformed {};
  static int throw_malformed(const WaveScanner*, int, const char*, ...) { throw Malformed{}; }

  size_t word_end(size_t at) const {
    while (is_word_byte(text_[at])) ++at;
    return at;
  }

  /// Wave's lexer is older than digit separators and hexadecimal floats, so 1'000 and 0x1p-3 are joined here.
  size_t number_end(size_t at) const {
    const auto continues = [&] {
      const bool is_sign = text_[at] == '-' || text_[at] == '+';
      const bool is_exponents_sign = is_sign && std::tolower(text_[at - 1]) == 'p';
      return text_[at] == '\'' || is_exponents_sign;
    };
    while (continues() && is_word_byte(text_[at + 1])) at = word_end(at + 1);
    return at;
  }

  /// Wave reads escapes inside raw strings, so those are delimited here.
  std::optional<size_t> raw_string_end(size_t start) const {
    constexpr size_t max_delimiter = 16;
    std::string_view rest = std::string_view(text_).substr(start);
    if (rest.starts_with("u8")) {
      rest.remove_prefix(2);
    } else if (rest[0] == 'u' || rest[0] == 'U' || rest[0] == 'L') {
      rest.remove_prefix(1);
    }
    if (!rest.starts_with("R\"")) return std::nullopt;
    const size_t open = rest.substr(0, max_delimiter + 3).find('(');
    if (open == std::string_view::npos) return std::nullopt;
    const std::string closing = ")" + std::string(rest.substr(2, open - 2)) + "\"";
    const size_t close = rest.find(closing, open);
    return close == std::string_view::npos ? text_.size() : text_.size() - rest.size() + close + closing.size();
  }

  std::string text_;
  WaveScanner scanner_;
};

}  // namespace

std::string_view CppToken::contents() const {
  const size_t open = text.find_first_of("\"'<");
  if (open == std::string_view::npos) return {};
  const size_t close = text.rfind(text[open] == '<' ? '>' : text[open]);
  std::string_view inside = text.substr(open + 1, close > open ? close - open - 1 : 0);
  if (kind == Kind::string && open > 0 && text[open - 1] == 'R') {
    const size_t delimiter = inside.find('(') + 1;
    if (2 * delimiter <= inside.size()) inside = inside.substr(delimiter, inside.size() - 2 * delimiter);
  }
  return inside;
}

std::vector<CppToken> cpp_tokens(std::string_view source, CppComments comments) {
  TokenScanner scanner(source);
  std::vector<CppToken> tokens;
  int line = 1;
  bool in_directive = false;
  bool starts_line = true;
  for (size_t at = 0; at < source.size();) {
    auto [kind, end] = scanner.scan(at);
    const std::string_view text = source.substr(at, end - at);
    if (kind && kind != CppToken::Kind::comment) {
      if (starts_line && text.starts_with('#')) in_directive = true;
      starts_line = false;
    }
    if (kind && (kind != CppToken::Kind::comment || comments == CppComments::keep))
      tokens.push_back({text, line, *kind, in_directive});
    if (scanner.ends_line(at)) {
      in_directive = false;
      starts_line = true;
    }
    line += static_cast<int>(std::ranges::count(text, '\n'));
    at = end;
  }
  return tokens;
}

}  // namespace opsmith
