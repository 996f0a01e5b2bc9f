#include "engine/mishap_fixture.h"

#include <fmt/core.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>
#include <fstream>

#include "agent/turn/recording.h"
#include "util/base/clock.h"
#include "util/base/interrupt.h"

namespace opsmith::test {
namespace {

std::set<pid_t> children_now() {
  std::set<pid_t> all;
  for (const auto& task : fs::directory_iterator("/proc/self/task")) {
    std::ifstream children(task.path() / "children");
    for (pid_t child = 0; children >> child;) all.insert(child);
  }
  return all;
}

}  // namespace

MishapTest::MishapTest() : own_children_(children_now()) {
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  fs::create_directory(path("tmp"));
}

MishapTest::~MishapTest() { prctl(PR_SET_CHILD_SUBREAPER, 0); }

std::string MishapTest::signs(const std::string& kernel, const std::string& status) {
  return writes(kernel) +
         fmt::format(R"(echo "{{\"status\": \"{}\", \"summary\": \"$(date +%s%N)\"}}" > handoff.json)", status) + "\n";
}

Strings MishapTest::going_on(const Strings& first) const {
  return Workspace::exists(path("ws")) ? Strings{"resume", "ws"} : first;
}

std::string MishapTest::journal() const {
  return fs::exists(path("ws/state_transitions.jsonl")) ? text("ws/state_transitions.jsonl") : "";
}

MishapTest::Ending MishapTest::cut_short(const Strings& arguments, size_t events, double seconds, int signal) {
  const auto lines = [&] { return static_cast<size_t>(std::ranges::count(journal(), '\n')); };
  const size_t wanted = lines() + events;
  const Fd output = memory_file("");
  Command command = opsmith_command(arguments, environment());
  command.fds = {{1, output.get()}, {2, output.get()}};
  Process engine(command);
  while (lines() < wanted && !engine.wait(0.002)) {
  }
  Ending ending{.signalled = !engine.wait(seconds)};
  if (ending.signalled) kill(engine.pid(), signal);
  ending.status = engine.wait(60).value();
  ending.printed = read_file(fmt::format("/proc/self/fd/{}", output.get()));
  await_orphans();
  EXPECT_TRUE(fs::is_empty(path("tmp")));
  return ending;
}

void MishapTest::await_orphans() const {
  for (const Stopwatch waited; children_now() != own_children_; interruptible_sleep(0.002)) {
    for (const pid_t child : children_now()) {
      if (own_children_.contains(child) || waitpid(child, nullptr, WNOHANG) == child || waited.seconds() < 60) continue;
      ADD_FAILURE() << "a process is left: "
                    << replace_all(read_file(fmt::format("/proc/{}/cmdline", child)), {"\0", 1}, " ");
      kill(child, SIGKILL);
    }
  }
}

void MishapTest::expect_whole_files() {
  if (!Workspace::exists(path("ws"))) return;
  EXPECT_NO_THROW(workspace().op());
  for (const auto& entry : fs::recursive_directory_iterator(path("ws"))) {
    const fs::path& file = entry.path();
    if (file.extension() != ".json" || matches_any({"*/.opsmith-*"}, file)) continue;
    const Json stored = Json::parse(read_file(file), nullptr, false);
    const bool is_the_agents = file.parent_path().filename() == "scratch";
    EXPECT_TRUE(stored.is_object() || is_the_agents) << file;
    if (!stored.is_object() || (!is_the_agents && file.filename() != "result.json")) continue;
    const fs::path turn = is_the_agents ? file.parent_path().parent_path() : file.parent_path();
    const std::string summary = (is_the_agents ? stored : stored["handoff"])["summary"];
    EXPECT_EQ(finished_turns_.emplace(turn, summary).first->second, summary) << turn << " was paid for twice";
  }
}

void MishapTest::expect_complete(const std::string& kernel, int spawns) {
  expect_whole_files();
  finished_turns_.clear();
  const Json status = opsmith({"status", "ws", "--json"}).json();
  ASSERT_EQ(status["status"], "PASS") << status << journal();
  EXPECT_EQ(status["spent"]["spawns"], spawns) << journal();
  EXPECT_EQ(read_tree(status["phases"].back()["kernel"].get<std::string>()), (FileTree{{"kernel.cpp", kernel}}))
      << journal();
  EXPECT_EQ(std::ssize(read_recording(path("ws"))), spawns);
  for (const auto& entry : fs::recursive_directory_iterator(path("ws")))
    EXPECT_FALSE(matches_any({"scratch", "usage.json", "*.tmp"}, entry.path().filename())) << entry.path();
  git("ws", {"fsck", "--strict"});
  EXPECT_GE(std::ssize(split(git("ws", {"branch"}), '\n')), spawns);
}

void MishapTest::expect_archived(const std::string& repository, const std::string& kernel, int commits) const {
  EXPECT_EQ(text(repository + "/scale/cpu/forward/kernel/kernel.cpp"), kernel);
  EXPECT_EQ(git(repository, {"rev-list", "--count", "HEAD"}), std::to_string(commits));
  EXPECT_EQ(git(repository, {"status", "--porcelain"}), "");
  git(repository, {"fsck", "--strict"});
}

bool MishapTest::can_mount() {
  return unshare(CLONE_NEWNS) == 0 && mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0;
}

void MishapTest::shell(const std::string& script) const {
  const RunResult result = run_command({.argv = {"/bin/sh", "-ec", script},
                                        .environment = {{"PATH", "/usr/sbin:/usr/bin:/sbin:/bin"}},
                                        .directory = path()});
  EXPECT_TRUE(result.ok()) << script << "\n" << result.err;
}

}  // namespace opsmith::test
