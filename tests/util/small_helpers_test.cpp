#include "evidence/verdict.h"
#include "support/testing.h"
#include "util/base/duration.h"
#include "util/base/markup.h"
#include "util/base/spelling.h"
#include "util/data/enum_name.h"
#include "util/data/failure.h"
#include "util/fs/glob.h"
#include "util/fs/paths.h"
#include "util/source/name_words.h"

namespace opsmith::test {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::StrEq;
using ::testing::ThrowsMessage;

TEST(Duration, UsesAtMostTwoUnitsAndCarriesWhenItRounds) {
  const std::map<double, std::string> texts{{0, "0 s"},      {1.54, "1.5 s"},    {9.99, "10 s"},  {42.4, "42 s"},
                                            {59.6, "1 min"}, {185, "3 min 5 s"}, {3599.7, "1 h"}, {7830, "2 h 10 min"}};
  for (const auto& [seconds, text] : texts) EXPECT_EQ(format_duration(seconds), text);
}

TEST(Markup, EscapesEachSpecialCharacterOnce) {
  EXPECT_EQ(escape_markup(R"(<a b="&lt;">é)"), "&lt;a b=&quot;&amp;lt;&quot;&gt;é");
}

TEST(Spelling, FindsOnlyANearName) {
  EXPECT_EQ(nearest_name("Contaner", {"device", "container"}), "container");
  EXPECT_EQ(nearest_name("lane", {"device", "container"}), std::nullopt);
  EXPECT_EQ(nearest_name("lane", {}), std::nullopt);
}

TEST(NameWords, AreTheSameInEveryStyle) {
  for (const char* name : {"usedCoreNum", "USED_CORE_NUM", "_used__core_Num_"})
    EXPECT_THAT(words_of_name(name), ElementsAre("used", "core", "num"));
}

TEST(EnumName, IsTheNameInFiles) { EXPECT_EQ(enum_name(Verdict::Kind::skip), "skip"); }

TEST(Failure, KeepsItsMessageAndWhoIsToBlame) {
  EXPECT_THAT([] { throw_failure(encode_failure(InputError({"op.yaml", 3}, "no"))); },
              ThrowsMessage<InputError>(StrEq("op.yaml:3: no")));
  EXPECT_THAT([] { throw_failure(encode_failure(SurroundingsError("full"))); },
              ThrowsMessage<SurroundingsError>(StrEq("full")));
  EXPECT_THAT([] { throw_failure(encode_failure(std::runtime_error("odd"))); },
              ThrowsMessage<SurroundingsError>(StrEq("odd")));
  EXPECT_THROW(throw_failure({{"message", 1}}), Json::exception);
}

using Glob = FolderTest;

TEST_F(Glob, TakesTheBaseLiterallyAndBracesOnRequest) {
  const fs::path base = path(R"(odd [a]{b,c}*\)");
  for (const char* name : {"b.h", "a.h", "c.txt"}) write_file(base / name, "");
  EXPECT_THAT(glob_paths(base, "*.h"), ElementsAre(base / "a.h", base / "b.h"));
  EXPECT_THAT(glob_paths(base, "{a,c}.*", Braces::expand), ElementsAre(base / "a.h", base / "c.txt"));
  EXPECT_THAT(glob_paths(base, "{a,c}.*"), IsEmpty());
  EXPECT_THAT(glob_paths("/elsewhere", path("odd*")), ElementsAre(base));
}

TEST(Home, IsExpandedOnlyAtTheStartAndBeforeASlash) {
  EXPECT_EQ(expand_home("~/a"), environment_variable("HOME").value_or("~") + "/a");
  for (const char* path : {"~other/a", "a/~/b", "/a"}) EXPECT_EQ(expand_home(path), path);
}

}  // namespace
}  // namespace opsmith::test
