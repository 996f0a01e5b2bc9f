#include <fmt/core.h>

#include <fstream>
#include <random>

#include "knowledge/kb_fixture.h"
#include "knowledge/retrieval.h"
#include "util/base/clock.h"
#include "util/base/hash.h"
#include "util/base/parallel.h"

namespace opsmith::test {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using KbCommands = KbTest;

/// No two are alike.
std::string numbered_lesson(size_t number) {
  const std::string hash = sha256(std::to_string(number));
  return fmt::format("Try w{} w{} w{}.", hash.substr(0, 8), hash.substr(8, 8), hash.substr(16, 8));
}

TEST_F(KbCommands, TheBundledLessonsAreWholeLabelledAndLeaveNoTrace) {
  const Json listed = kb({"list", "--strict"});
  EXPECT_GT(listed["lessons"].size(), 30U);
  for (const Json& lesson : listed["lessons"]) EXPECT_EQ(lesson["author"], "model-written") << lesson["id"];
  EXPECT_THAT(ids(kb({"list", "--target", "opencl"})), Contains("opencl-is-c"));
  EXPECT_THAT(ids(kb({"list", "--target", "cpu"})), Not(Contains("opencl-is-c")));
  EXPECT_FALSE(fs::exists(path("home")));
}

TEST_F(KbCommands, ALessonIsAddedFoundPromotedAndRejected) {
  const Json added = kb({"add", "--text", "Gathers crawl on zebra cores. Sort the indices.", "--class", "reduce"});
  const std::string id = added["id"];
  EXPECT_EQ(id, "gathers-crawl-on-zebra-cores");
  EXPECT_EQ(added["status"], "candidate");
  EXPECT_THAT(ids(kb({"search", "zebras"})), ElementsAre(id));
  EXPECT_THAT(ids(kb({"search", "zebras", "--class", "matmul"})), IsEmpty());
  EXPECT_EQ(kb({"promote", id})["status"], "promoted");
  EXPECT_EQ(kb({"reject", id, "--why", "new cores"})["status"], "rejected");
  EXPECT_THAT(ids(kb({"search", "zebra"})), IsEmpty());
  EXPECT_THAT(ids(kb({"search", "zebra", "--all"})), ElementsAre(id));

  const Json again = kb({"add", "--text", "On a zebra core, sort indices: a gather crawls.", "--class", "reduce"});
  EXPECT_EQ(std::tuple(again["id"], again["merged"], again["status"]), std::tuple(id, true, "rejected"));
  EXPECT_THAT(opsmith({"kb", "show", id}).out, HasSubstr("a gather crawls"));
  EXPECT_THAT(opsmith({"kb", "show", id + "x"}).err, HasSubstr("did you mean"));
}

TEST_F(KbCommands, BadInputIsRefusedAndWritesNoLesson) {
  for (const Strings& arguments : std::vector<Strings>{{"kb", "add", "--text", "x y", "--id", "../out"},
                                                       {"kb", "add", "--text", "x y", "--target", "cppu"},
                                                       {"kb", "add", "--text", scale_kernel()},
                                                       {"kb", "add", "--text", " "},
                                                       {"kb", "add", "absent.md"},
                                                       {"kb", "promote", "../../agent"},
                                                       {"kb", "search"}})
    EXPECT_EQ(opsmith(arguments).exit, 2) << join(arguments, " ");
  EXPECT_THAT(own_ids(), IsEmpty());
  kb({"add", "--text", "first words", "--id", "mine"});
  EXPECT_THAT(opsmith({"kb", "add", "--text", "other advice", "--id", "mine"}).err, HasSubstr("is there already"));
}

TEST_F(KbCommands, AQueryIsOnlyWordsInAnyScript) {
  write(own("尾 部.md"), "---\n---\n处理最后一个向量时使用掩码。\n");
  EXPECT_THAT(ids(kb({"search", "向量掩码"})), ElementsAre("尾 部"));
  for (const char* text : {"\"", "NEAR(zebra OR", "title:* ^ {zebra}: AND", "'; DROP TABLE lessons; --", "\xFF_"})
    EXPECT_THAT(ids(kb({"search", text}), false), IsEmpty());
}

TEST_F(KbCommands, TheUsersOwnWinsAndTheBundledFileIsNeverWritten) {
  const fs::path file = source_path("plugins/targets/cpu/knowledge/sum-the-tail.md");
  const std::string before = read_file(file);
  kb({"reject", "sum-the-tail"});
  EXPECT_EQ(read_file(file), before);
  EXPECT_THAT(ids(kb({"search", "remainder"})), Not(Contains("sum-the-tail")));
  EXPECT_THAT(text(own("sum-the-tail.md")), Not(HasSubstr("remainder")));
  EXPECT_EQ(kb({"promote", "sum-the-tail"})["bundled"], true);
  EXPECT_THAT(ids(kb({"search", "remainder"})), Contains("sum-the-tail"));

  kb({"add", write("sum-the-tail.md", "Our chip masks every zebra.")});
  EXPECT_EQ(kb({"show", "sum-the-tail"})["body"], "Our chip masks every zebra.");
  EXPECT_THAT(ids(kb({"search", "remainder"})), Not(Contains("sum-the-tail")));
}

TEST_F(KbCommands, AnOutsideTargetBundlesItsOwn) {
  write("plugins/targets/chip/plugin.yaml",
        replace_all(read_file(source_path("plugins/targets/cpu/plugin.yaml")), "name: cpu", "name: chip"));
  write("plugins/targets/chip/knowledge/banks.md", "---\ntarget: chip\n---\nMind the zebra banks.\n");
  const Environment plugins{{"OPSMITH_PLUGIN_PATH", path("plugins")}};
  EXPECT_THAT(ids(kb({"search", "zebra", "--target", "chip"}, plugins)), ElementsAre("banks"));
  EXPECT_THAT(ids(kb({"search", "zebra", "--target", "cpu"}, plugins)), IsEmpty());
}

TEST_F(KbCommands, AMalformedLessonHidesNoOther) {
  write(own("good.md"), "---\n---\nA zebra.\n");
  write(own("README.md"), "Our lessons.\n");
  write(own("bad.md"), "---\ntitle: zebra\nstatus: [\n---\n");
  write(own("deep/lost.md"), "---\n---\nA zebra.\n");
  for (int time = 0; time < 2; ++time) {
    const CliResult result = opsmith({"kb", "search", "zebra"});
    EXPECT_THAT(result.out, HasSubstr("good")) << result;
    EXPECT_THAT(result.err, ::testing::ContainsRegex("bad.md:[34].*(\n.*)*deep/"));
    EXPECT_THAT(result.err, Not(HasSubstr("README")));
  }
  EXPECT_EQ(opsmith({"kb", "list", "--strict"}).exit, 2);
  EXPECT_EQ(opsmith({"kb", "promote", "bad"}).exit, 2);
  EXPECT_THAT(text(own("bad.md")), HasSubstr("status: ["));
}

TEST_F(KbCommands, TheIndexFollowsEditsAndOutlivesDamage) {
  const Environment cache{{"OPSMITH_CACHE", path("cache")}};
  const fs::path file = write(own("a.md"), "---\n---\nA zebra.\n");
  EXPECT_THAT(ids(kb({"search", "zebra"}, cache)), ElementsAre("a"));
  std::ofstream(file, std::ios::app) << "An okapi.\n";
  EXPECT_THAT(ids(kb({"search", "okapi"}, cache)), ElementsAre("a"));
  for (const auto& entry : fs::directory_iterator(path("cache/knowledge"))) {
    if (entry.path().extension() == ".sqlite") fs::resize_file(entry, entry.file_size() / 3);
  }
  EXPECT_THAT(ids(kb({"search", "okapi"}, cache)), ElementsAre("a"));
  fs::remove(file);
  EXPECT_THAT(ids(kb({"search", "okapi"}, cache)), IsEmpty());
}

TEST_F(KbCommands, ABriefKeepsItsBudgetAndHasRoomForCandidates) {
  for (int number = 0; number < 8; ++number) {
    write(own(fmt::format("long{}.md", number)),
          "---\nstatus: promoted\nclasses: elementwise\nsymptoms: FIRST_ATTEMPT scale\n---\n" + std::string(9000, 'x'));
  }
  write(own("new.md"), "---\n---\nFor elementwise work, among many other things, think of the zebra.\n");
  const Json found = kb({"search", "--op", "op"});
  size_t bytes = 0;
  for (const Json& lesson : found["lessons"]) bytes += kb::brief_text(lesson.get<kb::Lesson>()).size();
  EXPECT_THAT(bytes, ::testing::AllOf(::testing::Gt(3000U), ::testing::Le(kb::brief_bytes)));
  EXPECT_LE(found["lessons"].size(), kb::brief_lessons);
  EXPECT_THAT(ids(found), Contains("new"));
}

TEST_F(KbCommands, ParallelWritersLoseNothing) {
  parallel_for(18, 18, [&](size_t index) {
    if (index % 3 == 0) kb({"add", "--text", numbered_lesson(index)});
    if (index % 3 == 1) kb({"add", "--text", "Everybody finds the same zebra."});
    if (index % 3 == 2) kb({"promote", "keep-epsilon"});
  });
  EXPECT_EQ(own_ids().size(), 7U);
  EXPECT_EQ(effects_on("everybody-finds-the-same-zebra").size(), 6U);
  EXPECT_EQ(std::ranges::count(effects_on("keep-epsilon"), "approved"), 6);
}

TEST_F(KbCommands, AKilledWriterLeavesWholeLessons) {
  kb({"add", "--text", "A zebra.", "--id", "shared"});
  const Stopwatch watch;
  kb({"add", "--text", numbered_lesson(100)});
  const double life = watch.seconds();
  std::mt19937 random(9);
  size_t finished = 2;
  for (size_t round = 0; round < 24; ++round) {
    const bool adds = round % 2 == 0;
    Process writer(opsmith_command(adds ? Strings{"kb", "add", "--text", numbered_lesson(round)}
                                        : Strings{"kb", "promote", "shared"}));
    const auto ended = writer.wait(life * static_cast<double>(random() % 120) / 100);
    if (!ended) writer.kill();
    finished += adds && ended && ended->ok() ? 1 : 0;
  }
  const Json listed = kb({"list", "--strict"});
  EXPECT_GE(ids(listed, false).size(), finished);
  EXPECT_EQ(listed["lessons"], kb({"list"}, {{"OPSMITH_CACHE", path("fresh")}})["lessons"]);
}

TEST_F(KbCommands, AKnowledgeBaseOfRelease01OpensWhole) {
  write_tree(path("old"), read_tree(source_path("tests/releases/0.1/knowledge")));
  const Environment old{{"OPSMITH_KB", path("old")}};
  std::map<std::string, std::string> standing;
  const Json listed = kb({"list", "--strict"}, old);
  for (const Json& lesson : listed["lessons"]) {
    if (fs::exists(path("old/" + lesson["id"].get<std::string>() + ".md")))
      standing[lesson["id"]] = fmt::format("{} +{} -{}", lesson["status"].get<std::string>(),
                                           lesson["supporting"].dump(), lesson["opposing"].dump());
  }
  EXPECT_EQ(standing, (std::map<std::string, std::string>{{"multiply-where-the-reference-multiplies", "promoted +2 -0"},
                                                          {"negate-the-result", "demoted +0 -2"},
                                                          {"streaming-stores", "rejected +0 -0"},
                                                          {"尾部掩码", "promoted +0 -0"}}));
  EXPECT_THAT(ids(kb({"search", "掩码"}, old)), ElementsAre("尾部掩码"));
  for (const auto& [id, words] : standing) EXPECT_EQ(kb({"promote", id}, old)["status"], "promoted");
}

}  // namespace
}  // namespace opsmith::test
