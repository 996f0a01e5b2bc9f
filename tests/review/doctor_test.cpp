#include "support/testing.h"
#include "util/data/json.h"

namespace opsmith::test {
namespace {

class Doctor : public FolderTest {
 protected:
  /// By name. Each that is not ok must have a remedy.
  Json checks(Strings arguments, int exit, const Environment& environment = {}) const {
    arguments.insert(arguments.begin(), {"doctor", "--json"});
    const CliResult result = opsmith(arguments, environment);
    EXPECT_EQ(result.exit, exit) << result;
    Json by_name;
    const Json report = result.json();
    for (const Json& check : report["checks"]) {
      by_name[check["check"].get<std::string>()] = check;
      EXPECT_EQ(check["remedy"].get<std::string>().empty(), check["status"] == "ok") << check;
    }
    return by_name;
  }

  Environment add_target() const {
    const fs::path original = source_path("plugins/targets/cpu");
    fs::copy(original, path("other"), fs::copy_options::recursive);
    write("other/plugin.yaml", replace_all(read_file(original / "plugin.yaml"), "name: cpu", "name: other"));
    return {{"OPSMITH_PLUGIN_PATH", path("other")}};
  }
};

TEST_F(Doctor, AHealthyMachinePassesThoughATargetThatIsNotAskedForIsIncomplete) {
  const Environment environment = add_target();
  write("other/inventory.yaml", "[{name: launch, file: absent.h, pattern: launch}]");
  Json found = checks({}, 0, environment);
  for (const char* name : {"cache", "sandbox", "mode port", "target cpu: compiler", "target cpu: inventory",
                           "target cpu: device", "backend manual"})
    EXPECT_EQ(found[name]["status"], "ok") << name;
  EXPECT_EQ(found["target other: inventory"]["status"], "unavailable");
  EXPECT_EQ(found["target other: inventory"]["detail"], "missing: launch");
}

TEST_F(Doctor, ADeviceThatComputesWronglyFails) {
  const Environment environment = add_target();
  write("other/sample/add.cpp", replace_all(read_file(path("other/sample/add.cpp")), "+ x.b", "- x.b"));
  Json found = checks({"--target", "other"}, 3, environment);
  EXPECT_THAT(found["target other: device"]["detail"].dump(), HasSubstr("PRECISION"));
}

TEST_F(Doctor, ReportsEveryFailureAtOnce) {
  write("broken/modes/broken/plugin.yaml", "name: broken");
  const Environment environment{
      {"PATH", "/absent"}, {"OPSMITH_CACHE", write("file", "") / "cache"}, {"OPSMITH_PLUGIN_PATH", path("broken")}};
  Json found = checks({"--backend", "claude"}, 3, environment);
  for (const char* name : {"cache", "sandbox", "mode broken", "target cpu: compiler", "backend claude"})
    EXPECT_EQ(found[name]["status"], "failed") << name;
  EXPECT_EQ(found["backend codex"]["status"], "unavailable");
  EXPECT_THAT(opsmith({"doctor"}, environment).out,
              HasSubstr("sandbox: bwrap is not in PATH\nRemedy: Install bubblewrap"));
  EXPECT_THAT(opsmith({"doctor", "--target", "cpuu"}).err, HasSubstr("did you mean 'cpu'"));
}

TEST_F(Doctor, ASandboxThatConfinesNothingFails) {
  write("bin/bwrap", R"(#!/bin/sh
while [ "$1" != -- ]; do [ "$1" = --bind ] && cd "$2"; shift; done
shift
exec "$@"
)");
  Json found = checks({}, 3, {{"PATH", path("bin")}});
  EXPECT_EQ(found["sandbox"]["detail"], "a read-only file could be written");
}

}  // namespace
}  // namespace opsmith::test
