#include <fmt/core.h>

#include "engine/run_fixture.h"
#include "report/run_page.h"
#include "util/fs/paths.h"

namespace opsmith::test {
namespace {

class ReportTest : public RunTest {
 protected:
  /// A workspace with two attempts, which has their kernels and evidence but no verdicts.
  void copy_frozen(const std::string& folder) const {
    fs::create_directories(path(folder));
    fs::copy(source_path("tests/conformance/workspaces/speed"), path(folder), fs::copy_options::recursive);
  }

  void expect_python_passes(const std::string& script) const {
    const RunResult result = run_command({.argv = {"/usr/bin/python3", "-B", source_path("tests/report/" + script)},
                                          .environment = {{"PATH", *environment_variable("PATH")},
                                                          {"PYTHONPATH", source_path("tools/benchmarks")},
                                                          {"OPSMITH", build_path("opsmith")}},
                                          .directory = path()});
    EXPECT_TRUE(result.ok()) << result.out << result.err;
  }
};

TEST_F(ReportTest, PagesWorkInChromium) {
  const std::string markup = "</script><img src=x onerror=window.ran=1><b id=injected>&amp; 中文";
  write("op/op.yaml", text("op/op.yaml") + fmt::format("description: '{}'\n", markup));
  agent({{"port-1", writes("#error " + markup) + hands_off("done", markup)},
         {"port-2", writes(wrong_kernel("// " + markup))},
         {"port-3", writes(scale_kernel()) + "echo '// empty' > 'kernel/<b id=injected>.h'\n"}});
  const CliResult result = run("port", {"--max-spawns", "6"});
  ASSERT_EQ(result.exit, 0) << result;
  expect_python_passes("pages.py");
}

TEST_F(ReportTest, ServerKeepsItsPromises) {
  copy_frozen("ws");
  expect_python_passes("server.py");
}

TEST_F(ReportTest, WritesIntoTheOneFolderOrElseHere) {
  copy_frozen("runs/a");
  copy_frozen("runs/b");
  EXPECT_EQ(opsmith({"report", "runs/a", "--json"}).json()["file"], "runs/a/report.html");
  EXPECT_EQ(opsmith({"report", "runs", "--json"}).json()["operators"], 2);
  EXPECT_EQ(opsmith({"report", "runs/a", "runs/b", "runs/a"}).exit, 0);
  EXPECT_THAT(text("report.html"), HasSubstr("<td>a (2)<td>PASS"));
  EXPECT_EQ(opsmith({"report", "runs/a", "--out", "new folder/a.html"}).exit, 0);
  EXPECT_EQ(text("new folder/a.html"), text("runs/a/report.html"));
}

TEST_F(ReportTest, BadInputIsRefusedAndWritesNothing) {
  copy_frozen("ws");
  write("batch/summary.json", R"({"format": 1})");
  write("newer/summary.json", R"({"format": 99})");
  write("torn/workspace.json", "{");
  const std::vector<std::pair<Strings, std::string>> refusals = {
      {{"report", "absent"}, "absent: is not a folder"},
      {{"report", "op"}, "holds no workspace"},
      {{"report", "ws", "op"}, "op: is not a workspace"},
      {{"report", "ws", "batch"}, "needs a report of its own"},
      {{"report", "newer"}, "upgrade opsmith"},
      {{"report", "torn"}, "workspace.json:1"},
      {{"report", "ws", "--out", "op"}, "is a folder"},
      {{"serve", "absent"}, "is not a folder"},
      {{"serve", "ws", "--port", "70000"}, "from 0 to 65535"}};
  for (const auto& [arguments, cause] : refusals) {
    const CliResult result = opsmith(arguments);
    EXPECT_EQ(result.exit, 2) << result;
    EXPECT_THAT(result.err, HasSubstr(cause));
  }
  for (const auto& entry : fs::recursive_directory_iterator(path())) EXPECT_NE(entry.path().extension(), ".html");
}

TEST_F(ReportTest, OneDamagedWorkspaceHidesNoOther) {
  copy_frozen("runs/good");
  copy_frozen("runs/torn");
  write("runs/torn/state_transitions.jsonl", "nonsense\n{}\n");
  const CliResult result = opsmith({"report", "runs"});
  EXPECT_EQ(result.exit, 0) << result;
  EXPECT_THAT(result.err, HasSubstr("torn/state_transitions.jsonl:1"));
  EXPECT_THAT(text("runs/report.html"),
              ::testing::AllOf(HasSubstr("<td>good<td>PASS"), HasSubstr("<td>torn<td>ERROR")));
}

TEST_F(ReportTest, ASmallAllowanceGoesToTheBestAttempt) {
  copy_frozen("ws");
  const size_t bytes = text("ws/phases/1-port/attempts/002/kernel/kernel.cpp").size();
  const auto attempts = read_run_page(report::Confined(path()), path("ws"), {bytes, 1}).phases.at(0).attempts;
  EXPECT_TRUE(attempts.at(1).files && attempts.at(1).observed);
  EXPECT_FALSE(attempts.at(0).files || attempts.at(0).observed);
  EXPECT_THAT(attempts.at(0).notes, ::testing::Contains(HasSubstr("left out")));
}

TEST_F(ReportTest, NoCommandStartsWithTheHttpOrTheGitLibrary) {
  const auto needs = [](const std::string& file) { return run_command({.argv = {"ldd", build_path(file)}}).out; };
  EXPECT_THAT(needs("lib/opsmith/listener.so"), HasSubstr("libcpp-httplib"));
  EXPECT_THAT(needs("lib/opsmith/git.so"), HasSubstr("libgit2"));
  EXPECT_THAT(needs("opsmith"), Not(::testing::AnyOf(HasSubstr("libcpp-httplib"), HasSubstr("libgit2"))));
}

}  // namespace
}  // namespace opsmith::test
