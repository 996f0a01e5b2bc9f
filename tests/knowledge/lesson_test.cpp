#include <random>

#include "knowledge/lesson_file.h"
#include "knowledge/markdown.h"
#include "knowledge/words.h"
#include "support/testing.h"

namespace opsmith::test {
namespace {

using kb::LessonStatus;
using Effect = kb::Testimony::Effect;

const std::string written_lesson = R"(---
# ours
title: 尾部 needs a mask
status: candidate
target: cpu, opencl
classes: [softmax]
symptoms: [OUT_OF_BOUNDS, past the end]  # seen twice
---
处理最后一个向量时使用掩码。

```cpp
int lanes = 8;
```
)";

kb::Lesson after(std::initializer_list<std::pair<Effect, const char*>> entries, LessonStatus start = {}) {
  kb::Lesson lesson{.status = start};
  for (const auto& [effect, op] : entries) lesson.hear({.effect = effect, .op = op});
  return lesson;
}

TEST(LessonEvidence, OnlyMeasurementsOfTwoOperatorsPromote) {
  using enum Effect;
  EXPECT_EQ(after({{proposed, "a"}, {repeated, "b"}, {repeated, "c"}}).status, LessonStatus::candidate);
  EXPECT_EQ(after({{mended, "a"}, {gained, "a"}, {mended, "a"}}).status, LessonStatus::candidate);
  EXPECT_EQ(after({{mended, "a"}, {gained, "b"}}).status, LessonStatus::promoted);
  EXPECT_EQ(after({{rejected, ""}, {mended, "a"}, {gained, "b"}}).status, LessonStatus::rejected);
}

TEST(LessonEvidence, EvidenceAgainstDemotesByOperatorsLatestWord) {
  using enum Effect;
  EXPECT_EQ(after({{mended, "a"}, {gained, "b"}, {slowed, "c"}}).status, LessonStatus::candidate);
  EXPECT_EQ(after({{failed, "a"}, {failed, "a"}, {failed, "a"}}).status, LessonStatus::candidate);
  EXPECT_EQ(after({{failed, "a"}, {slowed, "b"}}).status, LessonStatus::demoted);
  EXPECT_EQ(after({{failed, "a"}, {slowed, "b"}, {approved, ""}}).status, LessonStatus::promoted);
  EXPECT_EQ(after({{failed, "a"}}, LessonStatus::promoted).status, LessonStatus::candidate);
  EXPECT_EQ(after({{failed, "a"}, {mended, "a"}}, LessonStatus::promoted).status, LessonStatus::promoted);
}

TEST(LessonEvidence, ALongRecordIsBoundedAndKeepsItsTally) {
  kb::Lesson lesson = after({{Effect::gained, "first"}});
  for (int i = 0; i < 1000; ++i) lesson.hear({.effect = Effect::mended, .op = std::to_string(i % 7)});
  EXPECT_EQ(lesson.evidence.size(), 200U);
  EXPECT_EQ(lesson.tally().supporting, 8);
}

TEST(LessonFile, ReadsAsPeopleSaveIt) {
  const kb::Lesson clean = kb::parse_lesson(written_lesson, "f");
  EXPECT_EQ(clean.title, "尾部 needs a mask");
  EXPECT_EQ(clean.targets, (Strings{"cpu", "opencl"}));
  EXPECT_EQ(clean.symptoms, (Strings{"OUT_OF_BOUNDS", "past the end"}));
  for (const std::string& saved :
       {"\xEF\xBB\xBF" + replace_all(written_lesson, "\n", "\r\n"), replace_all(written_lesson, "\n", "\r"),
        "\n\n" + replace_all(written_lesson, "---\n", "---  \n") + "\n\n", replace_all(written_lesson, "cpu", "CPU")})
    EXPECT_EQ(kb::parse_lesson(saved, "f"), clean);
}

TEST(LessonFile, NewEvidenceLeavesTheAuthorsLinesAlone) {
  const std::string saved = "\xEF\xBB\xBF" + replace_all(written_lesson, "\n", "\r\n");
  kb::Lesson lesson = kb::parse_lesson(saved, "f");
  lesson.hear({.effect = Effect::approved, .detail = "a \"quote\": {and} more\n\x7F\u0085\u2028", .date = "today"});
  const std::string updated = kb::with_standing(saved, lesson);
  EXPECT_EQ(kb::parse_lesson(updated, "f"), lesson);
  EXPECT_TRUE(updated.starts_with("\xEF\xBB\xBF---\r\n# ours\r\n"));
  EXPECT_THAT(updated, HasSubstr("past the end]  # seen twice\r\nstatus: promoted\r\n"));
  EXPECT_EQ(kb::parse_lesson(kb::with_standing("---\n{title: t, status: demoted}\n---\n", lesson), "f"), lesson);
}

TEST(LessonFile, AFaultIsNamedWithItsLine) {
  const auto fault = [](const std::string& text) { return input_error([&] { kb::parse_lesson(text, "f.md"); }); };
  EXPECT_THAT(fault("Only words.\n"), HasSubstr("f.md:1: a lesson starts with front matter"));
  EXPECT_THAT(fault("\n---\ntitle: t\n"), HasSubstr("f.md:2: the front matter that starts here has no closing"));
  EXPECT_THAT(fault("---\ntitle: t\nsymptom: x\n---\n"), ::testing::ContainsRegex("f.md:3.*did you mean 'symptoms'"));
  EXPECT_THAT(fault("---\ntitle: t\ntitle: u\n---\n"), HasSubstr("f.md:3"));
  EXPECT_THAT(fault("---\n\nclasses: sofmax\n---\nx"), ::testing::ContainsRegex("f.md:3.*did you mean 'softmax'"));
  EXPECT_THAT(fault("---\nevidence:\n  - {effect: mended}\n---\nx"), HasSubstr("f.md:3: a measured effect needs"));
  EXPECT_THAT(fault("---\n---\n\n\xCB\xE3\xD7\xD3\n"), HasSubstr("f.md:4: this is not UTF-8"));
  EXPECT_THAT(fault("---\nformat: 2\nnew_key: 1\n---\nx"), HasSubstr("upgrade opsmith"));
  EXPECT_THAT(fault("---\n---\nvoid kernel(const op::Args& a)\n{ }"), HasSubstr("never carries"));
  EXPECT_THAT(fault("---\n---\n" + std::string(20000, 'x')), HasSubstr("longer than the limit"));
}

TEST(LessonFile, ATitleComesFromTheHeadingOrTheFirstSentence) {
  EXPECT_EQ(kb::parse_draft("# Pad it\n\nWith zeros.", "f").text(), "Pad it\nWith zeros.");
  const kb::Lesson plain = kb::parse_draft("Pad the\ntile. Use zeros.", "f");
  EXPECT_EQ(plain.title, "Pad the tile");
  EXPECT_EQ(plain.text(), "Pad the\ntile. Use zeros.");
}

TEST(LessonFile, FencesAreFoundInListsAndQuotations) {
  const auto snippets = kb::snippets_in("- ```C++\n  a;\n  ```\n```x``` y\n> ~~~~sh\n> ```\n> ~~~~\n```\nb;");
  ASSERT_EQ(snippets.size(), 3U);
  EXPECT_EQ(std::tuple(snippets[0].extension(), snippets[0].code, snippets[0].line), std::tuple(".cpp", "a;\n", 2));
  EXPECT_EQ(std::tuple(snippets[1].extension(), snippets[1].code), std::tuple("", "```\n"));
  EXPECT_EQ(snippets[2].code, "b;\n");
}

TEST(LessonWords, ARewordingIsCoveredAndItsDenialIsNot) {
  const std::string lesson = "Streaming stores speed up large outputs that miss the cache.";
  EXPECT_EQ(kb::coverage("For a large output, which misses caches, use a streaming store", lesson), 1);
  EXPECT_EQ(kb::coverage("Streaming stores do not speed up large outputs that miss the cache.", lesson), 0);
  EXPECT_LT(kb::coverage("Prefetching speeds up large inputs", lesson), 0.75);
}

/// Whatever a damaged file gives is an InputError, or a lesson that survives being written in both ways.
TEST(LessonFile, SeededDamageNeverDoesMoreThanRefuse) {
  const Strings pieces = split(
      "---\n|\n|\r|```|~~~|: |- |\"|'|[|{|#|&a |*a|\t|\xEF\xBB\xBF|\xE5|尾|。|\x7F|\u2028|\u0085|"
      "status: demoted\n|evidence:\n- effect: repeated\n|title: |  |\\|? ",
      '|');
  std::mt19937 random(9);
  int accepted = 0;
  for (int round = 0; round < 1500; ++round) {
    std::string text = written_lesson;
    for (size_t edits = 1 + random() % 3; edits > 0; --edits)
      text.replace(random() % text.size(), random() % 4 == 0 ? random() % 30 : 0, pieces[random() % pieces.size()]);
    for (const std::string& word : kb::words_in(text)) ASSERT_EQ(word.find_first_of("\" \n"), std::string::npos);
    kb::Lesson lesson;
    try {
      lesson = kb::parse_lesson(text, "f");
    } catch (const InputError&) {
      continue;
    }
    ++accepted;
    lesson.hear({.effect = Effect::gained, .op = lesson.title + "."});
    ASSERT_EQ(kb::parse_lesson(kb::format_lesson(lesson), "f"), lesson) << text;
    ASSERT_EQ(kb::parse_lesson(kb::with_standing(text, lesson), "f"), lesson) << text;
  }
  EXPECT_GT(accepted, 200);
  EXPECT_LT(accepted, 1300);
}

}  // namespace
}  // namespace opsmith::test
