#include "support/testing.h"
#include "util/data/json.h"

namespace opsmith::test {
namespace {

class Lint : public FolderTest {
 protected:
  /// "CHECK file:line" for each.
  Strings findings(Strings arguments = {}, const Environment& environment = {}) const {
    arguments.insert(arguments.begin(), {"lint", "--json"});
    const CliResult result = opsmith(arguments, environment);
    EXPECT_EQ(result.exit, 0) << result;
    Strings found;
    for (const Json& finding : result.json()) {
      found.push_back(finding["check"].get<std::string>() + " " + finding["file"].get<std::string>() + ":" +
                      finding["line"].dump());
    }
    return found;
  }

  static std::string function_of(size_t lines) { return "void f() {" + std::string(lines - 1, '\n') + "}\n"; }
};

TEST_F(Lint, ThisRepositoryIsClean) {
  const CliResult result = opsmith({"lint", "--strict", source_path("")});
  EXPECT_EQ(result.exit, 0) << result;
}

TEST_F(Lint, OnlyTheCoreMustNotKnowPlugins) {
  for (const char* file : {"src/engine/a.cpp", "tests/a.cpp", "tools/a.cpp", ".hidden/a.cpp", "src/out/a.cpp"})
    write(file, "\nbool f() { return t == \"cpu\"; }");
  write("src/out/CMakeCache.txt", "");
  EXPECT_EQ(findings(), Strings{"CORE_MODE_LEAK src/engine/a.cpp:2"});
  EXPECT_EQ(findings({"src"}), Strings{"CORE_MODE_LEAK engine/a.cpp:2"});
  EXPECT_EQ(opsmith({"lint", "--strict"}).exit, 1);
}

TEST_F(Lint, NamesComeFromThePluginsThatAreLoaded) {
  write("tree/src/engine/a.cpp", "bool f() { return m == \"quantize\"; }");
  write("extra/modes/quantize/plugin.yaml", "");
  EXPECT_EQ(findings({"tree"}), Strings{});
  EXPECT_EQ(findings({"tree"}, {{"OPSMITH_PLUGIN_PATH", path("extra")}}), Strings{"CORE_MODE_LEAK src/engine/a.cpp:1"});
}

TEST_F(Lint, AFunctionMayHaveExactlyTheLimit) {
  write("src/a.cpp", function_of(200));
  write("src/b.cpp", function_of(201));
  EXPECT_EQ(findings(), Strings{"GOD_FUNCTION src/b.cpp:1"});
  EXPECT_EQ(findings({"--max-func-lines", "199"}).size(), 2);
}

TEST_F(Lint, IncludesPointOneWay) {
  write("src/op/a.cpp",
        "#include \"util/a.h\"\n#include \"engine/a.h\"\n#include \"../cli/a.h\"\n// #include \"cli/a.h\"\n"
        "#include <sys/stat.h>\n#include \"../../plugins/a.h\"\n#include \"op/a.h\"\n");
  write("src/runner/a.cpp", "#include \"runner/protocol.h\"\n#include \"util/a.h\"\n");
  write("src/measure/a.cpp", "#include \"runner/protocol.h\"\n");
  EXPECT_EQ(findings(), (Strings{"LAYER_VIOLATION src/op/a.cpp:2", "LAYER_VIOLATION src/op/a.cpp:3",
                                 "LAYER_VIOLATION src/op/a.cpp:6", "LAYER_VIOLATION src/runner/a.cpp:2"}));
}

TEST_F(Lint, NamesWhatEachPluginLacks) {
  write("plugins/modes/whole/plugin.yaml", "{name: whole, workflow: port.yaml, library: plugin.so}");
  write("plugins/modes/whole/gate.cpp", "void opsmith_plugin_v1() { return m == \"cpu\"; }");
  write("plugins/modes/lost/notes.md", "");
  write("plugins/modes/no_flow/plugin.yaml", "name: no_flow\nworkflow: absent.yaml");
  write("plugins/modes/no_code/plugin.yaml",
        "name: no_code\nworkflow: port.yaml\nlibrary: plugin.so\ngates: [{name: a, run: a.sh}]");
  write("plugins/modes/no_code/gate.cpp", "// opsmith_plugin_v1");
  write("plugins/targets/bare/plugin.yaml", "{kind: target, name: bare}");
  write("plugins/backends/idle/plugin.yaml", "{format: 1, kind: backend, name: idle, description: nothing}");
  write("src/engine/a.cpp", "bool f() { return t == \"bare\"; }");
  const std::string lacks = "PLUGIN_REGISTRY_INCOMPLETE plugins/";
  EXPECT_EQ(findings(), (Strings{lacks + "backends/idle/plugin.yaml:1", lacks + "modes/lost/plugin.yaml:1",
                                 lacks + "modes/no_code/plugin.yaml:3", lacks + "modes/no_code/plugin.yaml:4",
                                 lacks + "modes/no_flow/plugin.yaml:2", lacks + "targets/bare/plugin.yaml:1",
                                 "CORE_MODE_LEAK src/engine/a.cpp:1"}));
  EXPECT_EQ(findings({"plugins/modes/whole"}), Strings{});
}

TEST_F(Lint, ChecksOnePluginsFolder) {
  write("plugin.yaml", "{kind: mode, name: own, workflow: own.yaml}");
  write("own.yaml", replace_all(read_file(source_path("workflows/port.yaml")), "role: researcher", "role: absent"));
  write("gate.cpp", "#include \"engine/engine.h\"\n" + function_of(201));
  EXPECT_EQ(findings(), (Strings{"LAYER_VIOLATION gate.cpp:1", "GOD_FUNCTION gate.cpp:2",
                                 "PLUGIN_REGISTRY_INCOMPLETE plugin.yaml:1"}));
  EXPECT_THAT(opsmith({"lint"}).out, HasSubstr("needs the brief absent.md"));
}

TEST_F(Lint, APluginIncludesOnlyInstalledHeadersAndItsOwn) {
  write("plugin.yaml", "{kind: mode, name: own, workflow: port.yaml}");
  write("util/mine.h", "");
  write("gate.cpp", R"(#include "plugin/plugin.h"
#include "agent/support/watchdog.h"
#include "util/base/text.h"
#include "util/mine.h"
#include <sys/stat.h>
#include "agent/program/supervisor.h"
#include "util/data/yaml_tree.h"
)");
  EXPECT_EQ(findings(), (Strings{"LAYER_VIOLATION gate.cpp:6", "LAYER_VIOLATION gate.cpp:7"}));
  EXPECT_THAT(opsmith({"lint"}).out, HasSubstr("not among the headers that are installed"));
}

TEST_F(Lint, ScanningNothingIsAnError) {
  write("README.md", "");
  EXPECT_EQ(opsmith({"lint"}).exit, 2);
  EXPECT_EQ(opsmith({"lint", "absent"}).exit, 2);
}

TEST_F(Lint, ABaselineExcusesOldFindingsAndKeepsItsReasons) {
  write("src/a.cpp", "\n\n" + function_of(300));
  write("base.json", R"([{"check": "GOD_FUNCTION", "file": "src/a.cpp", "func": "f", "reason": "a table"},
                         {"check": "CORE_MODE_LEAK", "file": "src/gone.cpp", "mode": "cpu"}])");
  const CliResult excused = opsmith({"lint", "--strict", "--baseline", "base.json"});
  EXPECT_EQ(excused.exit, 0) << excused;
  EXPECT_THAT(excused.err, HasSubstr("base.json:2: stale entry: src/gone.cpp"));

  write("src/op/b.cpp", "#include \"cli/a.h\"");
  EXPECT_EQ(findings({"--baseline", "base.json"}), Strings{"LAYER_VIOLATION src/op/b.cpp:1"});
  EXPECT_EQ(opsmith({"lint", "--regenerate-baseline", "base.json"}).exit, 0);
  EXPECT_EQ(read_json(path("base.json")),
            Json::parse(R"([{"check": "GOD_FUNCTION", "file": "src/a.cpp", "func": "f", "reason": "a table"},
                            {"check": "LAYER_VIOLATION", "file": "src/op/b.cpp", "mode": "cli/a.h"}])"));
  EXPECT_EQ(findings({"--baseline", "base.json"}), Strings{});
}

TEST_F(Lint, ABadBaselineIsRefusedAndKept) {
  write("src/a.cpp", "");
  const std::string bad = R"([{"check": "GOD_FUNCTON", "file": "a", "reason": "keep"}])";
  const CliResult result = opsmith({"lint", "--regenerate-baseline", write("base.json", bad)});
  EXPECT_THAT(result.err, HasSubstr("did you mean 'GOD_FUNCTION'"));
  EXPECT_EQ(read_file(path("base.json")), bad);
  EXPECT_EQ(opsmith({"lint", "--baseline", "absent.json"}).exit, 2);
}

TEST_F(Lint, SarifPlacesEachFinding) {
  write("my tree/src/a.cpp", "\n" + function_of(300));
  const Json run = opsmith({"lint", "my tree", "--sarif"}).json()["runs"][0];
  const Json& result = run["results"][0];
  EXPECT_EQ(run["tool"]["driver"]["rules"][result["ruleIndex"].get<size_t>()]["id"], "GOD_FUNCTION");
  EXPECT_EQ(result["locations"][0]["physicalLocation"],
            Json::parse(R"({"artifactLocation": {"uri": "my%20tree/src/a.cpp"}, "region": {"startLine": 2}})"));
}

}  // namespace
}  // namespace opsmith::test
