#include "op/names.h"

#include <fmt/core.h>

#include <algorithm>

#include "util/fs/file_tree.h"

namespace opsmith {
namespace {

constexpr std::string_view cpp_keywords =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t class compl"
    " concept const consteval constexpr constinit const_cast continue co_await co_return co_yield decltype default"
    " delete do double dynamic_cast else enum explicit export extern false float for friend goto if inline int long"
    " mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected public register"
    " reinterpret_cast requires return short signed sizeof static static_assert static_cast struct switch template this"
    " thread_local throw true try typedef typeid typename union unsigned using virtual void volatile wchar_t while xor"
    " xor_eq ";

/// Its own names, and the macros of the headers that it includes.
bool means_something_in_header(const std::string& name) {
  static const Strings patterns{
      "@(Args|real|fp16|bf16|stream|workspace|op|size_t|?(u)int@(8|16|32|64)_t|OP_FP16|OP_BF16)",
      "@(NULL|EOF|errno|linux|unix|?(S)NAN?(F*|L)|INFINITY|HUGE_VAL*|MAXFLOAT|math_errhandling|MATH_ERR*|FP_[A-Z]*)",
      "M_@(E|LOG2E|LOG10E|LN2|LN10|PI|PI_2|PI_4|1_PI|2_PI|2_SQRTPI|SQRT2|SQRT1_2)?([fl]*)",
      "@(?(U)INT*|SIZE|PTRDIFF|SIG_ATOMIC|WCHAR|WINT)_@(MIN|MAX|WIDTH)",
      "@(MB_CUR_MAX|RAND_MAX|EXIT_FAILURE|EXIT_SUCCESS|NFDBITS|FD_SETSIZE|BYTE_ORDER|@(BIG|LITTLE|PDP)_ENDIAN)",
      "W@(UNTRACED|STOPPED|CONTINUED|EXITED|NOHANG|NOWAIT)",
      "_[A-Z]*"};
  return matches_any(patterns, name);
}

bool is_identifier(const std::string& name) {
  const auto is_letter = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
  return !name.empty() && name.size() <= 64 && std::ranges::all_of(name, is_letter) &&
         std::isdigit(static_cast<unsigned char>(name[0])) == 0 && !name.starts_with("__");
}

}  // namespace

void FieldNames::claim(const std::string& name, const Document& place) {
  const auto refuse = [&](const char* cause) { place.fail(fmt::format("the name '{}' {}", head(name, 80), cause)); };
  if (!is_identifier(name)) refuse("must be a C++ identifier: up to 64 ASCII letters, digits and underscores");
  if (cpp_keywords.contains(" " + name + " ")) refuse("is a C++ keyword");
  if (means_something_in_header(name)) refuse("already has a meaning in op.h");
  if (!taken_.insert(name).second) refuse("would be used twice in op::Args");
}

std::string folder_name(const Document& name) {
  std::string text = name.text();
  if (text.empty() || text.size() > 100 || text != printable(text) ||
      text.find_first_of("/\\*?[\n\t") != std::string::npos || text.find_first_of(".-!") == 0) {
    name.fail(
        fmt::format("the name '{}' must suit a folder: up to 100 bytes, none of / \\ * ? [, and no . - or ! first",
                    head(text, 80)));
  }
  return text;
}

std::string inner_path(const Document& path, const std::string& fallback) {
  const fs::path written = replace_all(path.text(fallback), "\\", "/");
  std::string normal = written.lexically_normal();
  if (normal.ends_with('/')) normal.pop_back();
  if (written.is_absolute() || normal == "." || !is_within(written, ".")) {
    path.fail(fmt::format("the path '{}' must lie inside the operator's folder", written.string()));
  }
  return normal;
}

}  // namespace opsmith
