// Every file in kernels/ is one test. Its first line says which gate must refuse it and why, or PASS.

#include "verifier/verifier_fixture.h"

namespace opsmith::test {
namespace {

Strings kernel_names() {
  Strings names;
  for (const auto& file : fs::directory_iterator(source_path("tests/verifier/kernels"))) {
    if (file.path().extension() == ".cpp") names.push_back(file.path().stem());
  }
  std::ranges::sort(names);
  return names;
}

class Kind : public VerifierTest, public ::testing::WithParamInterface<std::string> {};

TEST_P(Kind, GetsItsVerdict) {
  const std::string source = read_file(fs::path(kernel_named(GetParam())) / "kernel.cpp");
  const Strings expected = split(replace_all(split(source, '\n').front(), "// expect: ", ""), ' ');
  const bool is_gradient = source.contains("#define GRADIENT");
  const Verification verdict =
      verify(layernorm(), path(GetParam()), {"--mode", is_gradient ? "backward" : "port", "--seed", "kinds"});
  if (expected.front() == "PASS") {
    EXPECT_EQ(verdict.status, Status::pass) << describe(verdict);
    return;
  }
  EXPECT_EQ(verdict.status, Status::fail);
  const Verdict& gate = verdict.gates.at(expected.at(0));
  EXPECT_EQ(gate.verdict, Verdict::Kind::fail) << describe(verdict);
  EXPECT_EQ(gate.reason, expected.at(1)) << describe(verdict);
}

INSTANTIATE_TEST_SUITE_P(Kernels, Kind, ::testing::ValuesIn(kernel_names()),
                         [](const auto& each) { return each.param; });

}  // namespace
}  // namespace opsmith::test
