#include "batch/batch_fixture.h"
#include "batch/output/display.h"
#include "batch/output/documents.h"
#include "batch/output/regressions.h"
#include "batch/output/wording.h"
#include "batch/run/board.h"
#include "util/data/enum_name.h"

namespace opsmith::test {
namespace {

using batch::OpRow;

OpRow passing_row() {
  return {.name = "a",
          .status = Standing::pass,
          .workspace = "1",
          .passed = true,
          .us = 100,
          .hardware = "h",
          .cases = "c",
          .spawns = 1,
          .dollars = 1};
}

std::string regressions_after(const std::function<void(OpRow&)>& change, const OpRow& before = passing_row()) {
  OpRow now = passing_row();
  change(now);
  Strings words;
  for (const batch::Regression& found : batch::find_regressions({{"a", before}}, {now}, {}))
    words.push_back(enum_name(found.kind) + " " + found.before + " to " + found.now);
  return join(words, "; ");
}

TEST(Regressions, AWorseVerdictCountsAndAMissingOneDoesNot) {
  const auto becomes = [](Standing status) { return [status](OpRow& row) { row.status = status; }; };
  EXPECT_EQ(regressions_after(becomes(Standing::fail)), "verdict PASS to FAIL");
  EXPECT_EQ(regressions_after(becomes(Standing::below_threshold)), "verdict PASS to BELOW_THRESHOLD");
  EXPECT_EQ(regressions_after(becomes(Standing::interrupted)), "");
  EXPECT_EQ(regressions_after(becomes(Standing::error), {.status = Standing::fail}), "");
}

TEST(Regressions, TimesCompareOnlyOnLikeHardwareAndCases) {
  EXPECT_EQ(regressions_after([](OpRow& row) { row.us = 109; }), "");
  EXPECT_EQ(regressions_after([](OpRow& row) { row.us = 120; }), "speed 100 us to 120 us");
  for (const auto field : {&OpRow::hardware, &OpRow::cases}) {
    EXPECT_EQ(regressions_after([&](OpRow& row) {
                row.us = 500;
                row.*field = "other";
              }),
              "");
  }
}

TEST(Regressions, CostsCompareBetweenTwoRuns) {
  EXPECT_EQ(regressions_after([](OpRow& row) { row.dollars = 2; }), "");
  EXPECT_EQ(regressions_after([](OpRow& row) {
              row.dollars = 2;
              row.workspace = "2";
            }),
            "cost $1.00 to $2.00");
}

batch::BatchSummary summary_with_words(const std::string& words) {
  batch::BatchSummary summary{.name = words, .night = 2, .stop = words, .lanes = {{words, words}}};
  for (const Standing status : {Standing::fail, Standing::error, Standing::waiting, Standing::interrupted})
    summary.ops.push_back(
        {.name = words, .status = status, .workspace = words, .modes = {words}, .target = words, .reason = words});
  summary.ops.push_back(passing_row());
  summary.regressions = {{words, batch::Regression::Kind::verdict, "PASS", "FAIL", words}};
  summary.totals = batch::count(summary.ops);
  return summary;
}

TEST(Summaries, JUnitParsesAndKeepsAnyWordsAsText) {
  const std::string xml = batch::junit_summary(summary_with_words("\"/><x a='&amp;']]>\x1b\xff\uFFFF 中"));
  const RunResult parsed = run_command({.argv = {"/usr/bin/python3", "-X", "utf8", "-c", R"(
import sys, xml.etree.ElementTree as tree
suite = tree.parse(sys.stdin.buffer).getroot()[0]
print(*(suite.get(key) for key in ("tests", "failures", "errors", "skipped")), *(case[0].tag for case in suite))
print(suite[0].get("name"), suite[0][0].text == suite[0].get("name"))
)"}},
                                       {.input = xml});
  EXPECT_EQ(parsed.out, "5 1 2 1 failure error skipped error system-out\n\"/><x a='&amp;']]>\uFFFD\uFFFD 中 True\n")
      << parsed.err;
}

TEST(Summaries, MarkdownLeadsWithRegressionsAndKeepsAnyWordsAsText) {
  const std::string text = batch::markdown_summary(summary_with_words("<b>|[x](http://y) *z*\n# _a_b `c`"));
  const std::string escaped = R"(&lt;b&gt;\|\[x\](http\://y) \*z\* \# \_a_b \`c\`)";
  EXPECT_THAT(text, ::testing::StartsWith("# " + escaped +
                                          ", night 2: 1 of 5 passed, 2 failed, 1 waiting, 1 left\n\n"
                                          "## Regressions since the night before\n\n"
                                          "| operator | what | before | now | detail |\n|---|---|---|---|---|\n| " +
                                          escaped + " | verdict | PASS | FAIL | " + escaped + " |\n"));
  EXPECT_THAT(replace_all(text, escaped, ""), Not(::testing::ContainsRegex("[<*`]|http")));
}

TEST(LiveTable, FitsTheTerminalAndShowsTheEstimate) {
  batch::BatchSummary summary{.name = "n", .seconds_left = 185, .ops = std::vector(10, passing_row())};
  summary.ops.resize(40, {.name = "b", .status = Standing::running, .reason = "\033[2J" + std::string(200, 'x')});
  summary.totals = batch::count(summary.ops);
  const std::string table = batch::live_table(summary, 80, 20);
  EXPECT_THAT(table, HasSubstr("[######                  ] 10/40"));
  EXPECT_THAT(table, HasSubstr("about 3 min 5 s left"));
  EXPECT_THAT(table, HasSubstr("and 18 more"));
  EXPECT_THAT(table, Not(HasSubstr("\033")));
  EXPECT_LT(split(table, '\n').size(), 20);
  for (const std::string& line : split(table, '\n')) EXPECT_LT(line.size(), 80);
}

TEST(LiveTable, TheEstimateStartsFromEarlierNights) {
  const std::vector<batch::Decision> plan(8, {.step = batch::Step::run});
  EXPECT_EQ(batch::Board(plan, {}, 2).seconds_left(), std::nullopt);
  const batch::Night night{.before = {{"a", {.seconds = 100}}}};
  EXPECT_EQ(batch::Board(plan, night, 2).seconds_left(), 400);
  EXPECT_EQ(batch::Board(plan, night, 64).seconds_left(), 100);
}

}  // namespace
}  // namespace opsmith::test
