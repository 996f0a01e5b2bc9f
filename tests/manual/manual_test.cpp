
#include "plugin/interface.h"
#include "support/testing.h"
#include "util/data/json.h"
#include "util/fs/paths.h"

namespace opsmith::test {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;

class ManualTest : public FolderTest {
 protected:
  /// Runs another program where opsmith would run, with opsmith in its PATH.
  RunResult run_beside(const Strings& argv) const {
    Command command = opsmith_command({}, {{"PATH", build_path("").string() + ":" + *environment_variable("PATH")}});
    command.argv = argv;
    return run_command(command);
  }

  Strings completions(const Strings& words) const {
    Strings arguments = {"complete", "--json", "--"};
    arguments.append_range(words);
    const Json answer = opsmith(arguments).json();
    if (!answer["paths"].get<std::string>().empty()) return {answer["paths"].get<std::string>()};
    return keys_of(answer["words"].get<std::map<std::string, std::string>>());
  }
};

TEST_F(ManualTest, TheCommandsThatTheDocsShowWork) {
  // With a network of its own, no command of a page can reach a host that the page names.
  const RunResult result =
      run_beside({"bwrap", "--dev-bind", "/", "/", "--unshare-net", "--die-with-parent", "/usr/bin/python3", "-B",
                  source_path("tests/manual/commands.py"), source_path(""), build_path("")});
  EXPECT_TRUE(result.ok()) << result.out << "\n" << result.err;
}

TEST_F(ManualTest, TheManPageHasEveryCommandAndOption) {
  write("opsmith.1", opsmith({"manual"}).out);
  const RunResult page = run_beside({"groff", "-man", "-Tascii", "-P-cbou", "-ww", "opsmith.1"});
  EXPECT_EQ(page.err, "");
  for (const std::string& command : completions({""})) {
    EXPECT_THAT(page.out, HasSubstr("opsmith " + command));
    for (const std::string& option : completions({command, "--"})) EXPECT_THAT(page.out, HasSubstr(option));
  }
  EXPECT_THAT(page.out, HasSubstr("opsmith decide WS CHOICE [OPTION]..."));
}

TEST_F(ManualTest, CompletionFollowsTheCommandLine) {
  EXPECT_THAT(completions({"ver"}), ElementsAre("verify"));
  EXPECT_THAT(completions({"--json", "mfu", "c"}), ElementsAre("calibrate", "ceiling", "compare"));
  EXPECT_THAT(completions({"run", "--plan", ""}), ElementsAre("folders"));
  EXPECT_THAT(completions({"run", "--mode", "port", "op", ""}), Contains("--backend"));
  EXPECT_THAT(completions({"run", "op", "--kernel", ""}), ElementsAre("files"));
  EXPECT_THAT(completions({"run", "op", "--mode", "port,b"}), ElementsAre("port,backward"));
  EXPECT_THAT(completions({"run", "op", "--hw", "=", "H2"}), ElementsAre("H200"));
  EXPECT_THAT(completions({"run", "op", "--threads", ""}), ElementsAre());
  EXPECT_THAT(completions({"nonsense", ""}), ElementsAre());
}

TEST_F(ManualTest, ShellsCompleteAtTheirPrompts) {
  write("my folder/file", "");
  const RunResult result =
      run_beside({"/usr/bin/python3", source_path("tests/manual/shells.py"), source_path("src/cli/completions")});
  EXPECT_TRUE(result.ok()) << result.out << result.err;
}

TEST_F(ManualTest, ALibraryOfAnotherInterfaceIsRefused) {
  const std::string library = read_file(build_path("lib/opsmith/plugins/backends/manual/plugin.so"));
  write("mine/plugin.yaml", "kind: backend\nname: mine\ndescription: d\nlibrary: plugin.so\n");
  const auto run_with = [&](const std::string& bytes) {
    write("mine/plugin.so", bytes);
    return opsmith({"run", source_path("examples/gelu"), "--mode", "port", "--backend", "mine"},
                   {{"OPSMITH_PLUGIN_PATH", path("mine")}});
  };
  const CliResult older = run_with(replace_all(library, interface_stamp, OPSMITH_INTERFACE_MARK "0.0"));
  EXPECT_EQ(older.exit, 2) << older;
  EXPECT_THAT(older.err, HasSubstr("plugin.yaml:4: plugin.so was built for opsmith 0.0"));
  EXPECT_THAT(run_with("anything else").err, HasSubstr("is not a plugin's library"));
  EXPECT_EQ(run_with(library).exit, 10);
}

}  // namespace
}  // namespace opsmith::test
