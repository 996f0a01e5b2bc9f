#include <fmt/core.h>

#include <csignal>
#include <fstream>
#include <iterator>

#include "evidence/verification.h"
#include "remote/port_fixture.h"
#include "remote/ssh_server.h"
#include "util/data/json.h"

namespace opsmith::test {
namespace {

std::string url_escaped(const std::string& text) {
  std::string escaped;
  for (const char c : text) escaped += fmt::format("%{:02x}", static_cast<unsigned char>(c));
  return escaped;
}

/// Empty once the process has ended.
std::string command_line_of(const std::string& pid) {
  std::string line;
  std::getline(std::ifstream("/proc/" + pid + "/cmdline"), line);
  return line;
}

Strings family_of(const std::string& pid) {
  Strings family{pid};
  std::error_code gone;
  for (const auto& process : fs::directory_iterator("/proc", gone)) {
    std::string status;
    std::getline(std::ifstream(process.path() / "stat"), status);
    if (matches_any({"+([0-9]) (*) ? " + pid + " *"}, status))
      family.append_range(family_of(process.path().filename()));
  }
  return family;
}

class SshLane : public PortTest {
 protected:
  CliResult verify_on(const std::string& lane, Strings more = {}) const {
    more.insert(more.end(), {"--lane", lane, "--quick", "--verbose"});
    return verify(more, server_.client_environment());
  }

  /// The setting that has the lane source this script.
  std::string setup(const std::string& script) const { return "setup=" + url_escaped(write("setup.sh", script)); }
  static std::string built_worker() { return "worker=" + url_escaped(build_path("lib/opsmith/opsmith-worker")); }

  SshServer server_;
};

int64_t bytes_sent(const CliResult& result) { return std::stoll(result.err.substr(result.err.find("sent ") + 5)); }

TEST_F(SshLane, InstallsItsWorkerOnceAndThenSendsOnlyWhatChanged) {
  // A cache with no worker and no files sent, but with the builds that other tests have paid for.
  const TempDir cache(SshServer::cache());
  fs::create_directory(cache.path() / "entries");
  for (const char* part : {"entries/build", "entries/header", "locks"}) {
    fs::create_directories(SshServer::cache() / part);
    fs::create_directory_symlink(SshServer::cache() / part, cache.path() / part);
  }
  const std::string lane = "ssh://behind-jump?" + setup("export OPSMITH_CACHE='" + cache.path().string() + "'");
  write("kernel/notes.h", "// " + std::string(100000, 'x'));
  const CliResult first = verify_on(lane, {"--hw", "H100"});
  ASSERT_EQ(first.exit, 0) << first;
  EXPECT_THAT(first.err, HasSubstr("installing the worker"));
  EXPECT_GT(bytes_sent(first), 100000);
  EXPECT_EQ(first.json()["lane"], lane);

  write_kernel("for (int64_t i = 0; i < a.n; ++i) a.y[i] = 2 * a.x[i];");
  const CliResult second = verify_on(lane, {"--hw", "H100"});
  EXPECT_EQ(second.exit, 1) << second;
  EXPECT_EQ(second.json()["gates"]["precision"]["verdict"], "fail");
  EXPECT_THAT(second.err, Not(HasSubstr("installing the worker")));
  EXPECT_LT(bytes_sent(second), 10000);
  EXPECT_EQ(server_.count_logins(), 2) << "one for the jump host, one for the device";
}

TEST_F(SshLane, NamesAreNeverShellSyntaxEvenInAContainer) {
  const fs::path script = write("it's a \"$(cd; touch pwned)\"; `cd; touch pwned` & *\\.sh",
                                "echo noise; read stolen; set -eu -- x\n"
                                "echo $IN_CONTAINER > '" +
                                    path("seen").string() + "'");
  write("kernel/$(cd; touch pwned); -rf.h", "// \xff not UTF-8\n");
  write("mine.yaml", "name: mine\nextends: H100\n");
  const std::string lane = fmt::format("ssh://device?container=box&runtime={}&setup={}&{}",
                                       source_path("tests/remote/stand-ins/container-runtime").string(),
                                       url_escaped(script), built_worker());
  const CliResult result = verify_on(lane, {"--hw", "./mine.yaml"});
  ASSERT_EQ(result.exit, 0) << result;
  EXPECT_EQ(read_file(path("seen")), "box\n");
  EXPECT_EQ(result.json()["mfu_ceiling"]["hw"], "mine") << "a profile is read on this side";
  EXPECT_FALSE(fs::exists(path("pwned")));
  EXPECT_FALSE(fs::exists(fs::path(server_.client_environment().at("XDG_RUNTIME_DIR")) / "pwned"));
}

TEST_F(SshLane, WhatIsMissingThereIsNamedAndNotRetried) {
  const std::string runtime = source_path("tests/remote/stand-ins/container-runtime");
  write("other/plugin.yaml", read_file(source_path("tests/remote/stand-ins/stuck/plugin.yaml")) + "# edited\n");
  const std::vector<std::pair<std::string, std::string>> lanes{
      {"ssh://device?container=gone&runtime=" + runtime, "No such container: gone"},
      {"ssh://device?setup=absent.sh", "cannot read the setup script"},
      {"ssh://device?setup=" + write("arm.sh", "uname() { echo riscv64; }").string(), "on this riscv64 machine"},
      {"ssh://device?" + built_worker() + "&" + setup("export OPSMITH_PLUGIN_PATH=" + path("other").string()),
       "another version of the target 'stuck'"},
      {"ssh://stranger", "Permission denied"}};
  Environment environment = server_.client_environment();
  environment["OPSMITH_PLUGIN_PATH"] = source_path("tests/remote/stand-ins/stuck");
  for (const auto& [lane, cause] : lanes) {
    const CliResult result = verify({"--lane", lane, "--target", "stuck"}, environment);
    EXPECT_EQ(result.exit, 3) << result;
    EXPECT_THAT(result.err, HasSubstr(cause));
    EXPECT_THAT(result.err, Not(HasSubstr("trying again")));
  }
}

TEST_F(SshLane, ALostConnectionIsRetried) {
  const std::string drops_once = setup("[ -e ~/dropped ] || { touch ~/dropped; kill -9 $PPID; exit; }");
  const CliResult result = verify_on("ssh://device?" + drops_once + "&" + built_worker());
  EXPECT_EQ(result.exit, 0) << result;
  EXPECT_THAT(result.err, HasSubstr("trying again"));
}

TEST_F(SshLane, APytorchReferenceRunsWhereTheWorkerDoes) {
  const auto python = environment_variable("OPSMITH_PYTHON");
  if (!python) GTEST_SKIP() << "set OPSMITH_PYTHON: see tools/install-pytorch";
  write_operator("reference: model.py");
  write("op/model.py", "def reference(a):\n    return 2 * a.x + 1\n");
  const std::string lane = "ssh://device?" + built_worker();
  const CliResult there = verify_on(lane + "&" + setup("export OPSMITH_PYTHON='" + *python + "'"));
  ASSERT_EQ(there.exit, 0) << there;
  EXPECT_GT(there.json()["performance"]["cases"][0]["baseline_us"], 0);
}

TEST_F(SshLane, TheSourceRunsOnItsOwnLane) {
  const std::string lane = "ssh://device?" + built_worker();
  write_operator("source: {path: source, hw: H100, lane: '" + lane + "'}\nperformance: {min_ratio: 0.0001}");
  write("op/source/old.cpp", kernel_with(right_body));
  const CliResult result = verify_on("local");
  ASSERT_EQ(result.exit, 0) << result;
  EXPECT_EQ(server_.count_logins(), 1);
  const Verification verification = result.json();
  EXPECT_EQ(verification.source->lane, lane);
  EXPECT_EQ(verification.source->timing, SourceOrigin::Timing::apart);
  EXPECT_EQ(verification.source_ceiling->hw, "H100");
  EXPECT_EQ(verification.source_ceiling->per_case.size(), 2);
  EXPECT_NE(verification.mfu_ceiling.hw, "H100");
  EXPECT_TRUE(verification.performance.ratio);
  EXPECT_THAT(describe(verification), HasSubstr("not in turns with the kernel"));
}

/// A measurement that hangs in its compiler.
class StuckLane : public SshLane {
 protected:
  void start(const std::string& settings) {
    const std::string target = source_path("tests/remote/stand-ins/stuck");
    // Builds of one text wait for each other, so each test has its own.
    write_kernel(right_body, "// " + path().string());
    write_operator("performance: {baseline: none}");
    write("workers", "");
    const std::string script =
        fmt::format("export OPSMITH_PLUGIN_PATH='{}'; echo $$ >> '{}'", target, path("workers").string());
    const std::string lane = fmt::format("ssh://device?{}&{}&{}", setup(script), built_worker(), settings);
    Environment environment = server_.client_environment();
    environment["OPSMITH_PLUGIN_PATH"] = target;
    Command command = opsmith_command(verify_arguments({"--lane", lane, "--target", "stuck", "--quick"}), environment);
    command.fds = {{2, printed_.get()}};
    engine_ = std::make_unique<Process>(command);
  }

  Strings workers() const { return split(trim(read_file(path("workers"))), '\n'); }

  /// Waits until the `count`th worker hangs, and notes its processes and its folder.
  bool hangs(size_t count) {
    return eventually([&] {
      if (workers().size() < count || workers().back().empty()) return false;
      family_ = family_of(workers().back());
      for (const std::string& pid : family_) {
        const Strings words = split(command_line_of(pid), '\0');
        const auto inside = std::ranges::find(words, "/.kernel");
        if (inside != words.end()) folder_ = fs::path(*(inside - 1)).parent_path().parent_path();
      }
      return std::ranges::any_of(family_, [](const std::string& pid) {
        return matches_any({"*/sleep"}, command_line_of(pid));  // which reads up to the first NUL
      });
    });
  }

  void expect_remote_work_to_end() const {
    for (const std::string& pid : family_) EXPECT_TRUE(eventually([&] { return command_line_of(pid).empty(); })) << pid;
    EXPECT_EQ(folder_.parent_path().filename(), "scratch");
    EXPECT_FALSE(fs::exists(folder_)) << folder_;
  }

  void expect_exit_3(const std::string& cause) {
    EXPECT_EQ(engine_->wait(60).value().code, 3);
    EXPECT_THAT(read_file("/proc/self/fd/" + std::to_string(printed_.get())), HasSubstr(cause));
    EXPECT_FALSE(fs::exists(path("evidence.json")));
  }

  Fd printed_ = memory_file("");
  std::unique_ptr<Process> engine_;
  Strings family_;
  fs::path folder_;
};

TEST_F(StuckLane, CtrlCEndsTheRemoteWork) {
  start("");
  ASSERT_TRUE(hangs(1));
  engine_->signal(SIGINT);
  expect_exit_3("interrupted");
  expect_remote_work_to_end();
}

TEST_F(StuckLane, AKilledEngineEndsTheRemoteWork) {
  start("");
  ASSERT_TRUE(hangs(1));
  engine_->kill();
  expect_remote_work_to_end();
}

TEST_F(StuckLane, ATimeOutEndsTheRemoteWork) {
  start("timeout=2");
  expect_exit_3("no answer in 2 seconds");
  ASSERT_TRUE(eventually([&] { return !fs::is_empty(path("workers")); }));
  EXPECT_TRUE(eventually([&] { return command_line_of(workers().back()).empty(); }));
}

TEST_F(StuckLane, AConnectionThatStaysLostIsNoVerdict) {
  start("retries=1");
  ASSERT_TRUE(hangs(1));
  server_.cut_connections();
  expect_remote_work_to_end();
  ASSERT_TRUE(hangs(2));
  server_.stop_listening();
  server_.cut_connections();
  expect_exit_3("opsmith: no connection to device");
  expect_remote_work_to_end();
}

}  // namespace
}  // namespace opsmith::test
