#include "util/data/document.h"

#include <fmt/core.h>

#include "support/testing.h"
#include "util/data/json.h"

namespace opsmith::test {
namespace {

Document parsed(const std::string& text) { return Document::parse(text, "a.yaml", ""); }

TEST(Document, KnowsTheLineOfEachValue) {
  const Document file = parsed("a: 1\nlist:\n  - x\n  - {k: 2}\n");
  EXPECT_EQ(file["list"].items()[1]["k"].where().line, 4);
  EXPECT_EQ(file["list"]["absent"].where().line, 2);
  EXPECT_EQ(input_error([&] { file["list"].items()[0].integer(); }), "a.yaml:3: expected an integer, not 'x'");
}

TEST(Document, ReadsFilesAsWindowsSavesThem) {
  EXPECT_EQ(parsed("\xEF\xBB\xBF"
                   "a: 1e-5\r\nb: 算子\r\n")
                .json(),
            parsed("a: 0.00001\nb: 算子\n").json());
}

TEST(Document, ACarriageReturnAloneEndsALine) {
  EXPECT_EQ(parsed("# old\ra:\r  b: 1\r").json(), parsed("a: {b: 1}").json());
  EXPECT_EQ(parsed("a: 1\rb: 2\r")["b"].where().line, 2);
}

TEST(Document, OwnKeysWinOverMergedOnes) {
  const Document file = parsed("base: &b {min: 1, max: 4}\ndim: {max: 9, <<: *b}\n");
  EXPECT_EQ(file["dim"]["min"].integer(), 1);
  EXPECT_EQ(file["dim"]["max"].integer(), 9);
}

TEST(Document, RefusesWhatWouldBeMisread) {
  EXPECT_EQ(input_error([] { parsed("a: 1\nb: 2\na: 3\n"); }), "a.yaml:3: the key 'a' is given twice");
  EXPECT_THAT(input_error([] { parsed("a: &a [*a]\n"); }), HasSubstr("refers to itself"));
  EXPECT_THAT(input_error([] { parsed("a: 1\n---\nb: 2\n"); }), HasSubstr("a.yaml:3: a second"));
  EXPECT_THAT(input_error([] { parsed("# nothing\n"); }), HasSubstr("is empty"));
  EXPECT_THAT(input_error([] { parsed("a:\n\tb: 1\n"); }), HasSubstr("tab"));
}

TEST(Document, RefusesAnAliasBomb) {
  std::string text = "a0: &a0 [x, x]\n";
  for (int i = 1; i < 40; ++i) text += fmt::format("a{0}: &a{0} [*a{1}, *a{1}]\n", i, i - 1);
  EXPECT_THAT(input_error([&] { parsed(text); }), HasSubstr("expands past the limit"));
}

TEST(Document, NamesTheLineOfCommonSlips) {
  const std::vector<std::pair<std::string, std::string>> slips{
      {"a: 1\nb: \"open\nc: 2\n", "a.yaml:2: not valid YAML"},
      {"a: 1\nb:2\nc: 2\n", "a.yaml:2: not valid YAML: could not find expected ':'"},
      {"a: 1\nb\uFF1A 2\nc: 2\n", "full-width colon"},
      {"a: [1, 2\nb: 2\n", "from line 1"},
      {"a: 1\nb: \xCB\xE3\xD7\xD3\n", "a.yaml:2: not valid YAML"},
      {"a: 1\nwhen: !best.exists\n", "a.yaml:2: YAML reads '!best.exists' as a tag"},
      {"a: &base 1\nb: *bsae\n", "a.yaml:2: unknown anchor 'bsae'; did you mean 'base'?"},
      {"a: 1\nb: &b\n  c: {<<: *b}\n", "a.yaml:3: the alias '*b' refers to itself"},
      {",", "a.yaml:1: not valid YAML"}};
  for (const auto& slip : slips) EXPECT_THAT(input_error([&] { parsed(slip.first); }), HasSubstr(slip.second));
}

TEST(Document, AMergedValueIsBlamedWhereItWasWritten) {
  const Document file = parsed("one: &a\n  k: 1\ntwo: &b {k: 2, j: 2}\nboth:\n  <<: [*a, *b]\n");
  EXPECT_EQ(file["both"].json(), Json({{"k", 1}, {"j", 2}}));
  EXPECT_EQ(file["both"]["k"].where().line, 2);
}

TEST(Document, ANumberThatIsANameKeepsItsDigits) {
  const Document config = Document::parse("model: 3.10\noptions: {model: 1e5, tag: 007}\n", "config.yaml", "config");
  EXPECT_EQ(config["model"].json(), "3.10");
  EXPECT_EQ(config["options"]["model"].text(), "1e5");
  EXPECT_EQ(config["options"]["tag"].text(), "007");
  EXPECT_EQ(config["options"]["tag"].integer(), 7);
}

TEST(Document, EverySchemaNamesANewerFormatBeforeItsUnknownKeys) {
  for (const auto& entry : fs::directory_iterator(source_path("schemas"))) {
    if (!read_json(entry.path()).contains(Json::json_pointer("/properties/format"))) continue;
    EXPECT_THAT(input_error([&] { Document::parse("novelty: 1\nformat: 99\n", "f", entry.path().stem().stem()); }),
                ::testing::MatchesRegex("f:2: has format 99, .*: upgrade opsmith"))
        << entry.path();
  }
}

using JsonFile = FolderTest;

TEST_F(JsonFile, MayComeFromWindowsAndMayNotRepeatAKey) {
  EXPECT_EQ(read_json(write("a.json", "\xEF\xBB\xBF{\r\n\t\"算子\": 1e-5\r\n}\r\n")), Json({{"算子", 0.00001}}));
  std::string text = "{\n";
  for (int i = 0; i < 100; ++i) text += fmt::format("\"k{}\": 1,\n", i);
  EXPECT_THAT(input_error([&] { read_json(write("a.json", text + "\"k70\": 2}")); }),
              HasSubstr("a.json:102: the key 'k70' is given twice"));
  EXPECT_EQ(parse_json(text + "\"k70\": 2}", "a stream")["k70"], 2);
}

}  // namespace
}  // namespace opsmith::test
