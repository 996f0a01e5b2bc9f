// A reason code that no test expects could stop being given, and nothing would fail. This finds such codes.

#include <algorithm>
#include <set>

#include "support/testing.h"
#include "util/source/cpp_tokens.h"

namespace opsmith::test {
namespace {

using Codes = std::set<std::string>;

std::vector<fs::path> cpp_files_under(const std::string& folder) {
  std::vector<fs::path> files;
  for (const fs::path& file : fs::recursive_directory_iterator(source_path(folder))) {
    if (file.extension() == ".cpp" || file.extension() == ".h") files.push_back(file);
  }
  return files;
}

Strings string_literals_in(const std::string& source) {
  Strings literals;
  for (const CppToken& token : cpp_tokens(source)) {
    if (token.kind == CppToken::Kind::string) literals.emplace_back(token.contents());
  }
  return literals;
}

constexpr const char* letters_of_codes = "ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";

/// Each longest run of capitals, digits and underscores, so that NO_SOURCE is not found in NO_SOURCE_FILE.
Codes capital_words_in(const std::string& text) {
  Codes words;
  for (size_t start = text.find_first_of(letters_of_codes); start != std::string::npos;) {
    const size_t end = text.find_first_not_of(letters_of_codes, start);
    words.insert(text.substr(start, end - start));
    start = text.find_first_of(letters_of_codes, end);
  }
  return words;
}

/// A code often reaches its verdict through a table or a helper. So this takes every literal that is written like
/// one, from each file that makes verdicts, or the refusals from which a lesson's verdict is made.
Codes codes_given_in(const fs::path& file, const std::string& source) {
  const auto marks = {"Verdict::fail(", "Verdict::skip(", "Verdict::error(", "<Refusal>"};
  const bool gives_reasons = matches_any({"*/gates/*", "*/verdict.h"}, file) ||
                             std::ranges::any_of(marks, [&](const char* mark) { return source.contains(mark); });
  if (!gives_reasons) return {};
  Codes codes;
  for (const std::string& literal : string_literals_in(source)) {
    if (matches_any({"[[:upper:]]+([[:upper:][:digit:]_])"}, literal)) codes.insert(literal);
  }
  return codes;
}

/// In a test's strings, or on the first line of a kernel that kinds_test.cpp runs. A comment does not count.
Codes codes_named_in(const fs::path& file, const std::string& source) {
  if (source.starts_with("// expect: ")) return capital_words_in(source.substr(0, source.find('\n')));
  if (!file.string().ends_with("_test.cpp")) return {};
  return capital_words_in(join(string_literals_in(source), " "));
}

TEST(ReasonCensus, ReadsCodesAndNotComments) {
  const std::string gate = R"(// "IN_A_COMMENT"
    Verdict judge() { return Verdict::fail(few ? "NO_ROWS" : "TOO_MANY", "Not A_CODE"); })";
  EXPECT_EQ(codes_given_in("plugin/gate.cpp", gate), (Codes{"NO_ROWS", "TOO_MANY"}));
  EXPECT_EQ(codes_given_in("plugin/other.cpp", R"(auto variable = "SOME_NAME";)"), Codes{});
  EXPECT_EQ(codes_named_in("a_test.cpp", "// NO_ROWS\nf(\"is TOO_MANY_ROWS\");"), Codes{"TOO_MANY_ROWS"});
}

TEST(ReasonCensus, ATestNamesEveryCode) {
  Codes named;
  for (const fs::path& file : cpp_files_under("tests")) {
    const bool is_this_file = file.filename() == fs::path(__FILE__).filename();
    if (!is_this_file) named.merge(codes_named_in(file, read_file(file)));
  }
  Codes given;
  for (const char* folder : {"src", "plugins"}) {
    for (const fs::path& file : cpp_files_under(folder)) {
      for (const std::string& code : codes_given_in(file.lexically_relative(source_path("")), read_file(file))) {
        EXPECT_TRUE(named.contains(code)) << file << " gives " << code << ", and no test expects it";
        given.insert(code);
      }
    }
  }
  // One from each kind of place, in case the code moves out of this test's sight.
  EXPECT_THAT(given, ::testing::IsSupersetOf({"BUILD_FAILED", "CRASHED", "PRECISION_ROW", "NO_EVIDENCE", "COPIED_SHAPE",
                                              "NO_LESSONS", "HOST_FILES_INCOMPLETE"}));
}

}  // namespace
}  // namespace opsmith::test
