#include "util/fs/paths.h"
#include "verifier/verifier_fixture.h"

namespace opsmith::test {
namespace {

/// The operator needs ONE to be 1, and only the compilers of these tests define it.
class CompilerChoice : public VerifierTest {
 protected:
  fs::path compiler(const std::string& file, const std::string& version, int one) const {
    return write(file, "#!/bin/sh\n[ \"$1\" = --version ] && exec echo '" + version +
                           "'\nexec /usr/bin/g++ -DONE=" + std::to_string(one) + " \"$@\"\n");
  }

  Verification verdict(const Environment& environment, const std::string& prologue = "") const {
    const std::string op = elementwise_op("a.y[i] = 2 * a.x[i] + 1", "performance: {baseline: none}\n");
    const std::string kernel = elementwise_kernel("a.y[i] = 2 * a.x[i] + ONE");
    write("kernel.cpp", prologue + read_file(kernel));
    return verify(op, kernel, {"--quick", "--hw", "H100"}, environment);
  }

  std::string path_led_by(const std::string& folder) const {
    return path(folder).string() + ":" + environment_variable("PATH").value();
  }
};

TEST_F(CompilerChoice, OneThatLeadsPathFromOutsideUsrIsRecordedAndRun) {
  compiler("conda/bin/g++", "g++ (elsewhere) 14.2.0", 1);
  const Verification verification = verdict({{"PATH", path_led_by("conda/bin")}});
  EXPECT_EQ(verification.status, Status::pass);
  EXPECT_EQ(verification.provenance.toolchain, "g++ (elsewhere) 14.2.0");

  compiler("conda/bin/g++", "g++ (elsewhere) 14.2.0", 2);
  EXPECT_EQ(verdict({{"PATH", path_led_by("conda/bin")}}).status, Status::fail) << "no stale build is reused";
}

TEST_F(CompilerChoice, AScriptMayStartAGccFromAnotherFolder) {
  const fs::path gcc = path("opt/gcc/bin/g++");
  make_folder(gcc.parent_path());
  fs::create_symlink("/usr/bin/g++", gcc);
  write("local/bin/g++", "#!/bin/sh\nexec " + gcc.string() + " -DONE=1 \"$@\"\n");
  EXPECT_EQ(verdict({{"PATH", path_led_by("local/bin")}}).status, Status::pass);
}

TEST_F(CompilerChoice, CxxNamesItWithItsArgumentsAndACacheBeforeItIsPassedOver) {
  const Verification verification = verdict({{"CXX", "ccache /usr/bin/g++ -DONE=1"}});
  EXPECT_EQ(verification.status, Status::pass);

  const CliResult missing = opsmith({"verify", path("op"), "--kernel", path("kernel.cpp")}, {{"CXX", "no-such-c++"}});
  EXPECT_EQ(missing.exit, 3);
  EXPECT_THAT(missing.err, HasSubstr("no-such-c++, which CXX names, is not in PATH"));
}

TEST_F(CompilerChoice, OneThatBuildsNothingIsNotBlamedOnTheReferenceOrTheKernel) {
  const fs::path cxx = write("bin/c++", "#!/bin/sh\n[ \"$1\" = --version ] && exec echo 'odd 1.0'\nexit 1\n");
  const CliResult result = opsmith(
      {"verify", elementwise_op("a.y[i] = 3 * a.x[i] - 7"), "--kernel", elementwise_kernel("a.y[i] = 3 * a.x[i] - 7")},
      {{"CXX", cxx}, {"OPSMITH_CACHE", path("cache")}});
  EXPECT_EQ(result.exit, 3);
  EXPECT_THAT(result.err, HasSubstr("the compiler (odd 1.0) does not work here"));
}

TEST_F(CompilerChoice, ItsSandboxShowsItsOwnFoldersAndNotTheHomeAroundThem) {
  const fs::path cxx = compiler("me/bin/c++", "mine 1.0", 1);
  const auto includes = [&](const std::string& file) {
    return verdict({{"CXX", cxx}}, "#include \"" + write(file, "// text\n").string() + "\"\n").status;
  };
  EXPECT_EQ(includes("me/include/shown.h"), Status::pass);
  EXPECT_EQ(includes("me/.ssh/key"), Status::fail);
  EXPECT_EQ(includes("me/share/token"), Status::fail);
}

}  // namespace
}  // namespace opsmith::test
