#include <fmt/core.h>

#include "support/testing.h"
#include "util/data/json.h"

namespace opsmith::test {
namespace {

class ConformanceDiff : public FolderTest {
 protected:
  CliResult diff(const std::string& before, const std::string& after, const Strings& flags = {"--json"}) const {
    Strings arguments{"conformance", "diff", write("before.json", before), write("after.json", after)};
    arguments.append_range(flags);
    return opsmith(arguments);
  }

  /// The list that holds the one difference. An empty value leaves the key out.
  std::string sorted_as(const std::string& section, const std::string& before, const std::string& after) const {
    const auto snapshot = [&](const std::string& value) {
      Json document{{"format", 1}, {section, Json::object()}};
      document["verdicts"]["same"] = nullptr;
      if (!value.empty()) document[section]["key"] = value == "pass" ? Json() : Json(value);
      return document.dump();
    };
    const CliResult result = diff(snapshot(before), snapshot(after));
    EXPECT_EQ(result.exit, 1) << result;
    std::string lists;
    for (const char* list : {"weakened", "strengthened", "changed"}) lists += result.json()[list].empty() ? "" : list;
    return lists;
  }

  void git(Strings arguments) const {
    arguments.insert(arguments.begin(), {"git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"});
    const RunResult result = run_command({arguments, {{"PATH", "/usr/bin:/bin"}}, path()});
    ASSERT_TRUE(result.ok()) << result.err;
  }
};

TEST_F(ConformanceDiff, SortsEveryChangeOfAVerdict) {
  const Strings values{"pass", "CODE", "__SKIP__: x", "__EXC__: x", ""};
  const std::vector<Strings> expected{{"", "strengthened", "weakened", "changed", "weakened"},
                                      {"weakened", "", "weakened", "changed", "weakened"},
                                      {"strengthened", "strengthened", "", "changed", "weakened"},
                                      {"weakened", "changed", "weakened", "", "weakened"},
                                      {"strengthened", "strengthened", "changed", "changed", ""}};
  for (size_t i = 0; i < values.size(); ++i) {
    for (size_t j = 0; j < values.size(); ++j) {
      if (i == j) continue;
      EXPECT_EQ(sorted_as("verdicts", values[i], values[j]), expected[i][j]) << values[i] << " to " << values[j];
    }
  }
  EXPECT_EQ(sorted_as("verdicts", "CODE", "OTHER_CODE"), "changed");
}

TEST_F(ConformanceDiff, SortsChangesOfTheRules) {
  const std::vector<Strings> rows{{"thresholds", "at most 4", "at most 16", "weakened"},
                                  {"thresholds", "at most 4", "at most 1e-05", "strengthened"},
                                  {"thresholds", "at least 2", "at least 1", "weakened"},
                                  {"thresholds", "at least 2", "at least 10", "strengthened"},
                                  {"thresholds", "at most 4", "at least 4", "weakened"},
                                  {"thresholds", "at most 4", "at most inf", "weakened"},
                                  {"thresholds", "at most 4", "", "weakened"},
                                  {"fixtures", "aa", "bb", "weakened"},
                                  {"gates", "refuses", "speed only", "weakened"},
                                  {"gates", "refuses", "", "weakened"},
                                  {"gates", "", "refuses", "strengthened"},
                                  {"statuses", "FAIL", "BELOW_THRESHOLD", "weakened"},
                                  {"statuses", "PASS", "FAIL", "strengthened"},
                                  {"symbols", "allowed", "", "strengthened"},
                                  {"cases", "edge", "", "weakened"},
                                  {"routes", "probe", "write", "changed"},
                                  {"routes", "refused", "done (accepts)", "weakened"},
                                  {"sandbox", "none", "read", "weakened"},
                                  {"sandbox", "write", "read", "strengthened"}};
  for (const Strings& row : rows) EXPECT_EQ(sorted_as(row[0], row[1], row[2]), row[3]) << join(row, ", ");
}

TEST_F(ConformanceDiff, ANewSymbolWeakensOnlyAnOldTarget) {
  const Json lists = diff(R"({"verdicts": {"a": null}, "symbols": {"old/memcpy": "allowed"}})",
                          R"({"verdicts": {"a": null},
                              "symbols": {"old/memcpy": "allowed", "old/system": "allowed", "new/memcpy": "allowed"}})")
                         .json();
  ASSERT_EQ(lists["weakened"].size(), 1);
  EXPECT_EQ(lists["weakened"][0]["key"], "symbols:old/system");
  EXPECT_EQ(lists["changed"][0]["key"], "symbols:new/memcpy");
}

TEST_F(ConformanceDiff, ListsTheWorstFirstWithBothValues) {
  const Json weakened =
      diff(R"({"verdicts": {"a": null, "b": null, "z": "CODE"}})", R"({"verdicts": {"z": null, "a": "__SKIP__: off"}})")
          .json()["weakened"];
  ASSERT_EQ(weakened.size(), 3);
  EXPECT_EQ(weakened[0],
            (Json{{"key", "z"}, {"before", "CODE"}, {"after", nullptr}, {"why", "a failure became a pass"}}));
  EXPECT_EQ(weakened[1]["after"], "__ABSENT__");
  EXPECT_EQ(weakened[2]["key"], "a");
}

TEST_F(ConformanceDiff, FailOnWeakenedLetsOtherDifferencesPass) {
  const std::string passes = R"({"verdicts": {"a": null}})";
  const std::string fails = R"({"verdicts": {"a": "CODE"}})";
  EXPECT_EQ(diff(passes, fails, {"--fail-on", "weakened"}).exit, 0);
  EXPECT_EQ(diff(fails, passes, {"--fail-on", "weakened"}).exit, 1);
  EXPECT_THAT(diff(fails, passes, {"--fail-on", "weakend"}).err, HasSubstr("did you mean 'weakened'"));
}

TEST_F(ConformanceDiff, ComparesOnlyVerdictsWithTheOriginalsForm) {
  const std::string ours = R"({"format": 1, "verdicts": {"a": null, "é": "CODE"}, "gates": {"g": "refuses"}})";
  const std::string original =
      "\xEF\xBB\xBF{\"workspace\": \"w\", \"x\": [{\"verdicts\": 1}],\r\n\"verdicts\": {\"\\u00e9\": \"CODE\", \"a\": "
      "null}}";
  for (const CliResult& result : {diff(ours, original, {}), diff(original, ours, {})}) {
    EXPECT_EQ(result.exit, 0) << result;
    EXPECT_THAT(result.err, HasSubstr("only one side records them: gates"));
  }
  EXPECT_EQ(diff(ours, R"({"format": 1, "verdicts": {"a": null, "é": "CODE"}})").exit, 1);
}

TEST_F(ConformanceDiff, RefusesWhatProvesNothing) {
  const std::map<std::string, std::string> messages{
      {"", "before.json:1: not valid JSON"},
      {"{}", "has no verdicts"},
      {R"({"workspace": "w", "verdicts": {}})", "has no verdicts"},
      {"[]", "must be an object"},
      {R"({"verdicts": []})", "'verdicts' must be an object"},
      {"{\"verdicts\": {\"a\": \"x\\ny\",\n\"b\": true}}", "before.json:2: 'b' must be null or a string"},
      {"{\"verdicts\": {\"a\": \"CODE\",\n\n\"a\": null}}", "before.json:3: 'a' is given twice"},
      {"{\"verdicts\": {\"\\n\\u00e9\": \"\\n\",\n\"\\né\": null}}", "before.json:2: '"},
      {"{\"verdicts\": {\n\n\"a\" null}}", "before.json:3: not valid JSON"},
      {R"({"verdicts": {"a": null}, "verdicts": {"b": null}})", "given twice"},
      {R"({"format": 2, "verdicts": {"a": null}})", "upgrade opsmith"},
      {R"({"format": "1", "verdicts": {"a": null}})", "whole number"},
      {R"({"verdicts": {"a": null}} {})", "not valid JSON"},
      {R"({"x": )" + std::string(100000, '['), "not valid JSON"}};
  for (const auto& [text, message] : messages) {
    const CliResult result = diff(text, R"({"verdicts": {"a": null}})");
    EXPECT_EQ(result.exit, 2) << result;
    EXPECT_THAT(result.err, HasSubstr(message));
  }
  EXPECT_EQ(diff("{}", "{}").exit, 2);
  EXPECT_EQ(opsmith({"conformance", "diff", "absent.json", "absent.json"}).exit, 2);
}

TEST_F(ConformanceDiff, MarkdownKeepsTextAsTextAndFitsInAComment) {
  std::string many;
  for (int i = 0; i < 5000; ++i) many += fmt::format(R"("k{}": null, )", i);
  const CliResult result = diff(R"({"verdicts": {)" + many + R"("a|`<b>\n# x": "CODE"}})",
                                R"({"verdicts": {"a|`<b>\n# x": null}})", {"--markdown"});
  EXPECT_THAT(result.out, HasSubstr("| a failure became a pass | ` a\\|'<b> # x ` | ` CODE ` | ` pass ` |\n"));
  EXPECT_THAT(result.out, HasSubstr("more are not shown"));
  EXPECT_LT(result.out.size(), 65536);
}

TEST_F(ConformanceDiff, ReadsASnapshotFromARevision) {
  write("sub/golden.json", R"({"verdicts": {"a": "CODE"}})");
  git({"init", "-q"});
  git({"add", "."});
  git({"commit", "-qm", "base"});
  write("sub/golden.json", R"({"verdicts": {"a": null}})");
  const CliResult result = opsmith({"conformance", "diff", "HEAD:sub/golden.json", "sub/golden.json"});
  EXPECT_EQ(result.out,
            "weakened: a failure became a pass\n  a: CODE -> pass\n1 weakened, 0 strengthened, 0 changed\n");

  Command inside = opsmith_command({"conformance", "diff", "HEAD:./golden.json", "HEAD:sub/golden.json"});
  inside.directory = path("sub");
  EXPECT_EQ(run_command(inside).out, "identical: 1 verdicts\n");
  EXPECT_EQ(opsmith({"conformance", "diff", "HEAD:absent.json", "sub/golden.json"}).exit, 2);
  EXPECT_EQ(opsmith({"conformance", "diff", "absent:sub/golden.json", "sub/golden.json"}).exit, 2);
}

}  // namespace
}  // namespace opsmith::test
