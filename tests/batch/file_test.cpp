#include <fmt/core.h>

#include "batch/batch_fixture.h"
#include "batch/file/batch_file.h"
#include "batch/plan/night.h"
#include "batch/slurm/shards.h"

namespace opsmith::test {
namespace {

using ::testing::ElementsAre;

class BatchFileTest : public BatchTest {
 protected:
  batch::BatchFile load() const { return batch::load_batch_file(path("nightly.yaml")); }
};

TEST_F(BatchFileTest, GlobsFindOperatorsFromTheFilesFolderWhateverItIsCalled) {
  for (const char* name : {"b", "a", "归一 化"}) write(fmt::format("[x] *{{y}}/ops/{}/op.yaml", name), "");
  write("[x] *{y}/ops/README.md", "");
  write("[x] *{y}/ops/notes/todo.txt", "");
  const fs::path file = write("[x] *{y}/n.yaml", R"(defaults: {mode: "port, optimize", backend: manual}
ops: [ops/*, {op: ops/a/op.yaml, name: a-bwd, mode: [backward], priority: 3}, ../op/]
)");
  const batch::BatchFile loaded = batch::load_batch_file(file);
  Strings found;
  for (const batch::Entry& entry : loaded.entries) found.push_back(entry.name + ":" + join(entry.request.modes, "+"));
  EXPECT_THAT(found, ElementsAre("a:port+optimize", "b:port+optimize", "归一 化:port+optimize", "a-bwd:backward",
                                 "op:port+optimize"));
  EXPECT_EQ(loaded.entries[3].request.op, loaded.entries[0].request.op);
  EXPECT_EQ(loaded.entries[3].priority, 3);
  EXPECT_THAT(loaded.lanes, ElementsAre("local"));
}

TEST_F(BatchFileTest, OptionsMergeOverTheDefaultsOnlyForTheSameBackend) {
  batch_file({job("a", "", "options: {timeout: 5}"), job("b", "", "backend: manual")});
  const batch::BatchFile file = load();
  EXPECT_THAT(file.entries[0].request.settings.agents.options,
              ElementsAre("run=" + path("agent.sh").string(), "timeout=5"));
  EXPECT_THAT(file.entries[1].request.settings.agents.options, ElementsAre());
}

TEST_F(BatchFileTest, AFileAsPeopleWriteItReadsAsACleanOne) {
  batch_file({job("'7'", "", "max_dollars: 0.5"), job("b", "", "max_dollars: 0.5")}, "jobs: 8\ndeadline: '06:30'");
  const batch::BatchFile clean = load();
  write("nightly.yaml",
        "\xEF\xBB\xBF---\r\n# 夜间\r\nformat: \"1\"\r\njobs: \"8\"\r\ndeadline: 6:30\r\nlanes: local\r\nbudget:\r\n"
        "defaults:\r\n  mode: [port]\r\n  threads: 1.0\r\n  backend: command\r\n  options:\r\n    run: agent.sh\r\n"
        "ops:\r\n- &first {op: ./op/, name: 7, max_dollars: 5e-1}\r\n- {<<: *first, name: b}\r\n");
  const batch::BatchFile odd = load();
  EXPECT_EQ(Json(odd.entries), Json(clean.entries));
  EXPECT_EQ(odd.jobs, 8);
  EXPECT_EQ(odd.deadline, 390);
}

TEST_F(BatchFileTest, BadInputIsExitTwoWithItsLineBeforeAnythingStarts) {
  write("empty/notes.txt", "");
  const std::vector<std::tuple<std::string, std::string, std::string>> cases{
      {"nowhere/*", "", ":4: 'nowhere/*' matches nothing"},
      {"empty", "", ":4: 'empty' matches no folder that has an op.yaml"},
      {job("a"), "", ":4: two jobs have the name 'a'; the first is from line 3"},
      {job("../b"), "", ":4: '../b' cannot name a job"},
      {"{name: b}", "", ":4: this item lacks the key 'op'"},
      {job("b", "", "mode: prot"), "", ":4: unknown mode 'prot'; did you mean 'port'?"},
      {job("b", "", "target: cpv"), "", ":4: unknown target 'cpv'"},
      {job("b", "", "backend: comand"), "", ":4: unknown backend 'comand'"},
      {job("b", "", "options: {run: ./absent.sh}"), "", ":4: command option 'run'"},
      {job("b", "", "kernel: absent"), "", "absent does not exist"},
      {job("b"), "lanes: [local, gpu0]", ":5: unknown lane"},
      {job("b"), "lanes: [local, 'local?device=0']", ":5: the lanes 'local' and 'local?device=0' are the same place"},
      {job("b"), "deadline: 25:00", ":5: 'deadline' is a time of day"},
      {job("b"), "jobs: 0", ":5: 'jobs'"},
      {job("b"), "budget: {dollar: 5}", ":5: unknown key 'dollar'; did you mean 'dollars'?"},
      {job("b"), "slurm: {options: [--array=1-9]}", ":5: opsmith must be left in charge"},
      {job("b"), "format: 2", "format 2"}};
  for (const auto& [item, more, words] : cases) {
    batch_file({job("a"), item}, more);
    const CliResult result = run_batch();
    EXPECT_EQ(result.exit, 2) << result;
    EXPECT_THAT(result.err, HasSubstr(words));
    EXPECT_FALSE(fs::exists(path("out")));
  }
}

TEST_F(BatchFileTest, AFolderWithAnothersFilesIsLeftAlone) {
  batch_file({job("a")});
  write("out/summary.md", "mine");
  EXPECT_THAT(run_batch().err, HasSubstr("has a summary.md that no batch made"));
  EXPECT_EQ(read_tree(path("out")), (FileTree{{"summary.md", "mine"}}));
}

TEST_F(BatchFileTest, TheNightEndsAtTheNextDeadlineOrAfterItsHours) {
  setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
  tzset();
  constexpr double evening = 1774731600;  // 22:00 before the clocks go forward
  EXPECT_EQ(batch::end_of_night({}, evening), std::nullopt);
  EXPECT_EQ(batch::end_of_night({.deadline = 23 * 60}, evening), evening + 3600);
  EXPECT_EQ(batch::end_of_night({.deadline = 6 * 60}, evening), evening + 7 * 3600);
  EXPECT_EQ(batch::end_of_night({.hours = 2, .deadline = 6 * 60}, evening), evening + 2 * 3600);
  unsetenv("TZ");
  tzset();
}

TEST_F(BatchFileTest, ShardsHoldEachEntryOnceAndSplitWhatIsLeftOfTheLimits) {
  write("start.cpp", scale_kernel());
  batch_file(
      {job("kept"), job("a", "", "kernel: start.cpp, max_spawns: 2, hw: H100, archive: repo"), job("b"), job("c")},
      "jobs: 3\nbudget: {dollars: 10}\nturns_per_minute: 6\nslurm: {tasks: 2}");
  const batch::BatchFile whole = load();
  std::vector<batch::Decision> plan(4, {.step = batch::Step::run});
  plan[0] = {.row = {.dollars_tonight = 4}};
  std::vector<batch::BatchFile> shards;
  for (const std::string& shard : batch::shard_files(whole, plan))
    shards.push_back(batch::load_batch_file(write("elsewhere/shard.json", shard)));
  ASSERT_EQ(shards.size(), 2);
  EXPECT_EQ(Json(shards[0].entries), Json({whole.entries[1], whole.entries[3]}));
  EXPECT_EQ(Json(shards[1].entries), Json({whole.entries[2], whole.entries[0]}));
  EXPECT_EQ(shards[0].entries[0].agent, whole.entries[1].agent);
  EXPECT_NEAR(*shards[0].dollars, 4, 1e-3);
  EXPECT_NEAR(*shards[1].dollars, 4 + 2, 1e-3);
  EXPECT_NEAR(*shards[0].turns_per_minute, 4, 1e-3);
  EXPECT_NEAR(*shards[1].turns_per_minute, 2, 1e-3);
}

}  // namespace
}  // namespace opsmith::test
