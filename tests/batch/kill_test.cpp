#include <fmt/core.h>

#include <random>

#include "batch/batch_fixture.h"
#include "support/effort.h"

namespace opsmith::test {
namespace {

/// Three operators, each with a wrong attempt and then a right one.
class BatchKills : public BatchTest {
 protected:
  void SetUp() override {
    BatchTest::SetUp();
    agent({{"port-1", "echo called\n" + writes(wrong_kernel())}, {"*", "echo called\n" + writes(scale_kernel())}});
    batch_file({job("a"), job("b"), job("c")}, "jobs: 2");
  }

  /// Every whole line of a journal must stay, and the log of every turn that has ended must grow no more.
  void note_finished_work() {
    EXPECT_FALSE(batch::is_batch_folder(path("out")) && summary().ops.size() != 3);
    if (!fs::exists(path("out"))) return;
    for (const fs::path& file : fs::recursive_directory_iterator(path("out"))) {
      if (file.filename() == "state_transitions.jsonl") {
        const std::string journal = read_file(file);
        EXPECT_THAT(journal, ::testing::StartsWith(journals_[file]));
        journals_[file] = journal.substr(0, journal.rfind('\n') + 1);
      }
      const fs::path stream = file.parent_path() / "stream.log";
      if (file.filename() == "result.json") streams_.emplace(stream, read_file(stream));
    }
  }

  void expect_all_done_once() {
    note_finished_work();
    EXPECT_EQ(streams_.size(), 6);
    for (const auto& [file, stream] : streams_) {
      EXPECT_THAT(stream, HasSubstr("called"));
      EXPECT_EQ(read_file(file), stream) << file;
    }
    for (const batch::OpRow& op : summary().ops) {
      EXPECT_EQ(op.workspace, "jobs/" + op.name + "/run-1");
      EXPECT_EQ(text("out/" + op.workspace + "/phases/1-port/kernel/kernel.cpp"), scale_kernel());
      const std::vector<Event> events = Workspace::open(path("out") / op.workspace).events();
      EXPECT_EQ(std::ranges::count(events, Event::Kind::agent_finished, &Event::event), 2);
      EXPECT_EQ(std::ranges::count(events, Event::Kind::measured, &Event::event), 2);
      EXPECT_EQ(std::ranges::count(events, Event::Kind::delivered, &Event::event), 1);
    }
    journals_.clear();
    streams_.clear();
    fs::remove_all(path("out"));
  }

 private:
  std::map<fs::path, std::string> journals_;
  std::map<fs::path, std::string> streams_;
};

TEST_F(BatchKills, LoseNoFinishedWorkAndRepeatNone) {
  const int moments = 6 * effort();
  ASSERT_EQ(run_batch().exit, 0);
  expect_all_done_once();

  std::mt19937_64 random(std::hash<std::string>{}(test_seed()));
  constexpr double longest = 2.5;
  int batches = 0;
  for (int kills = 0; kills < moments && !HasFailure();) {
    const auto dispatcher = start(opsmith_command(batch_arguments()));
    // Squared, so that planning and the first files get their share.
    if (const auto ended = dispatcher->wait(longest * std::pow(std::uniform_real_distribution()(random), 2))) {
      ASSERT_TRUE(ended->ok()) << text("batch.log");
      expect_all_done_once();
      ++batches;
    } else {
      dispatcher->kill();
      note_finished_work();
      ++kills;
    }
  }
  const CliResult last = run_batch();
  ASSERT_EQ(last.exit, 0) << last;
  expect_all_done_once();
  fmt::print("{} kills in {} batches\n", moments, batches + 1);
}

}  // namespace
}  // namespace opsmith::test
