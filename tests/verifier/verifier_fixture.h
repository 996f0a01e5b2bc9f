#pragma once

#include "evidence/verification.h"
#include "support/testing.h"
#include "util/data/json.h"

namespace opsmith::test {

class VerifierTest : public FolderTest {
 protected:
  static std::string layernorm() { return source_path("tests/verifier/ops/layernorm"); }

  /// A folder with one of tests/verifier/kernels and the header that they share.
  std::string kernel_named(const std::string& name) const {
    write(name + "/layernorm.h", read_file(source_path("tests/verifier/kernels/layernorm.h")));
    return write(name + "/kernel.cpp", read_file(source_path("tests/verifier/kernels/" + name + ".cpp"))).parent_path();
  }

  Verification verify(const std::string& op, const std::string& kernel, Strings flags = {},
                      const Environment& environment = {}) const {
    flags.insert(flags.begin(), {"verify", op, "--kernel", kernel, "--json", "--evidence", path("evidence.json")});
    const CliResult result = opsmith(flags, environment);
    const auto verification = result.json().get<Verification>();
    EXPECT_EQ(result.exit, verification.correct() ? 0 : 1) << result;
    return verification;
  }

  /// Of the last verify.
  Evidence evidence() const { return read_evidence(path("evidence.json")); }

  /// An operator y = f(x) over n values, with more of op.yaml if need be.
  std::string elementwise_op(const std::string& formula, const std::string& more_yaml = "") const {
    write("op/op.yaml",
          "name: f\nclass: elementwise\ndims: {n: {min: 1, max: 4096}}\ninputs: {x: {shape: [n]}}\noutputs: {y: "
          "{shape: [n]}}\n"
          "flops: n\ncases: [{n: 4096}]\n" +
              more_yaml);
    write("op/reference.cpp",
          "#include \"op.h\"\nvoid reference(const op::Args& a) {\n  for (int64_t i = 0; i < a.n; ++i) " + formula +
              ";\n}\n");
    return path("op");
  }

  std::string elementwise_kernel(const std::string& formula, const std::string& file = "kernel.cpp") const {
    return write(
        file, "#include \"op.h\"\nextern \"C\" void kernel(const op::Args& a) {\n  for (int64_t i = 0; i < a.n; ++i) " +
                  formula + ";\n}\n");
  }
};

}  // namespace opsmith::test
