#include "util/source/cpp_tokens.h"

#include <random>

#include "support/testing.h"

namespace opsmith::test {
namespace {

using TokenKind = CppToken::Kind;

Strings token_texts(std::string_view source, CppComments comments = CppComments::drop) {
  Strings texts;
  for (const CppToken& token : cpp_tokens(source, comments)) texts.emplace_back(token.text);
  return texts;
}

TEST(CppTokens, TellsKindsApart) {
  std::vector<TokenKind> kinds;
  for (const CppToken& token : cpp_tokens("#include <a/b.h>\n#define N\nreturn x == .5f 'c' \"s\""))
    kinds.push_back(token.kind);
  EXPECT_EQ(kinds, (std::vector{TokenKind::include, TokenKind::directive, TokenKind::identifier, TokenKind::keyword,
                                TokenKind::identifier, TokenKind::punctuation, TokenKind::number, TokenKind::character,
                                TokenKind::string}));
}

TEST(CppTokens, KeepsCommentsOnlyWhenAsked) {
  const std::string source = "a /* \"b\" */ // c \\\n d\ne // f";
  EXPECT_EQ(token_texts(source), (Strings{"a", "e"}));
  EXPECT_EQ(token_texts(source, CppComments::keep), (Strings{"a", "/* \"b\" */", "// c \\\n d", "e", "// f"}));
}

TEST(CppTokens, ReadsModernLiteralsWhole) {
  EXPECT_EQ(
      token_texts("f(1'000, 'x', 0x1p-3f, \"a\\\"b\"sv, u8\"é\", größe)"),
      (Strings{"f", "(", "1'000", ",", "'x'", ",", "0x1p-3f", ",", "\"a\\\"b\"sv", ",", "u8\"é\"", ",", "größe", ")"}));
  const auto tokens = cpp_tokens("R\"x(a)\" \\d\n)x\" after");
  ASSERT_EQ(tokens.size(), 2);
  EXPECT_EQ(tokens[0].contents(), "a)\" \\d\n");
  EXPECT_EQ(tokens[1].line, 2);
}

TEST(CppTokens, FollowsLinesAndDirectivesInWindowsFiles) {
  const auto tokens = cpp_tokens("\xEF\xBB\xBF#include \"a.h\" // x\r\n#define A \\\r\n  1\r\nb\r\n");
  ASSERT_EQ(tokens.size(), 5);
  EXPECT_EQ(tokens[0].contents(), "a.h");
  EXPECT_EQ(tokens[3].line, 3);
  EXPECT_TRUE(tokens[3].in_directive);
  EXPECT_EQ(tokens[4].line, 4);
  EXPECT_FALSE(tokens[4].in_directive);
}

TEST(CppTokens, AnyBytesGiveOrderedPartsOfTheSource) {
  const Strings pieces{"\"", "'", "R\"",     "(", ")", "/*", "//",   "\\",
                       "\n", "#", "include", "<", "1", "u",  "\xFF", {'\0'}};
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    std::string source;
    for (int i = 0; i < 12; ++i) source += pieces[random() % pieces.size()];
    const char* reached = source.data();
    for (const CppToken& token : cpp_tokens(source, CppComments::keep)) {
      ASSERT_TRUE(token.text.data() >= reached && !token.text.empty()) << source;
      ASSERT_LE(token.contents().size(), token.text.size()) << source;
      reached = token.text.data() + token.text.size();
    }
    ASSERT_LE(reached, source.data() + source.size()) << source;
  }
}

}  // namespace
}  // namespace opsmith::test
