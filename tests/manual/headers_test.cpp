// The headers for plugins' authors, as `cmake --install` leaves them.

#include "support/testing.h"
#include "util/base/parallel.h"

namespace opsmith::test {
namespace {

class InstalledHeaders : public FolderTest {
 protected:
  void SetUp() override {
    const RunResult installed =
        run({OPSMITH_CMAKE, "--install", build_path(""), "--component", "headers", "--prefix", path()});
    ASSERT_TRUE(installed.ok()) << installed.out << installed.err;
    headers = keys_of(read_tree(path("include/opsmith")));
  }

  RunResult run(const Strings& argv) const {
    return run_command({.argv = argv, .environment = inherited_environment(), .directory = path()});
  }

  Strings headers;
};

TEST_F(InstalledHeaders, AreTheInterfacesAndWhatLintAllows) {
  EXPECT_THAT(headers, ::testing::IsSupersetOf({"plugin/plugin.h", "plugin/backend.h", "evidence/evidence.h",
                                                "agent/support/watchdog.h", "util/base/text.h"}));
  for (const char* internal : {"agent/program/supervisor.h", "measure/lane/wire.h", "util/data/yaml_tree.h"}) {
    EXPECT_TRUE(fs::exists(source_path("src") / internal)) << internal;
    EXPECT_THAT(headers, Not(::testing::Contains(internal)));
  }
  EXPECT_EQ(headers, split(read_file(build_path("lib/opsmith/public-headers.txt")), '\n'));
}

TEST_F(InstalledHeaders, EachCompilesAlone) {
  std::vector<RunResult> results(headers.size());
  parallel_for(headers.size(), usable_cores().size(), [&](size_t i) {
    results[i] = run({OPSMITH_CXX, "-std=c++20", "-fsyntax-only", "-I", "include/opsmith", "-include", headers[i], "-x",
                      "c++", "/dev/null"});
  });
  for (size_t i = 0; i < headers.size(); ++i) EXPECT_TRUE(results[i].ok()) << headers[i] << "\n" << results[i].err;
}

}  // namespace
}  // namespace opsmith::test
