#include <fmt/core.h>
#include <sys/resource.h>

#include "support/testing.h"

namespace opsmith::test {
namespace {

std::string repeated(const std::string& text, size_t count) {
  std::string all;
  while (count-- > 0) all += text;
  return all;
}

std::string numbered(const std::string& line, int count) {
  std::string all;
  for (int i = 1; i <= count; ++i) all += fmt::format(fmt::runtime(line), i, i - 1);
  return all;
}

class Limits : public FolderTest {
 protected:
  /// The message of a command that must refuse its input within a cap on memory, and one on processor time that
  /// only a runaway would reach.
  std::string refusal(const Strings& arguments) const {
    Command command = opsmith_command(arguments);
    command.limits[RLIMIT_CPU] = 60;
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)  // they reserve terabytes
    command.limits[RLIMIT_DATA] = 256 << 20;
#endif
    const RunResult result = run_command(command);
    EXPECT_EQ(result.status.code, 2) << result.status.describe() << "\n" << head(result.err, 1000);
    EXPECT_LT(result.err.size(), 3000U);
    return result.err;
  }

  std::string refusal_of_op(const std::string& text) const {
    write("op/op.yaml", text);
    write("op/reference.cpp", "");
    return refusal({"verify", "op", "--kernel", "op/reference.cpp"});
  }
};

TEST_F(Limits, YamlPastOneIsRefused) {
  const std::vector<std::pair<std::string, std::string>> files{
      {repeated("# remark\n", 500000), "larger than the limit of 4.0 MiB"},
      {std::string(150000, '['), "limit of 64 levels"},
      {repeated("- ", 2000000), "limit of 64 levels"},
      {"a: [" + repeated("1,", 2000000) + "]", "limit of 200000 values"},
      {numbered("k{}: 1\n", 5000), "limit of 4096 keys"},
      {"a0: &a0 [x]\n" + numbered("a{0}: &a{0} [*a{1}, *a{1}]\n", 50), "limit of 200000 values"},
      {"a0: &a0 {x: 1}\n" + numbered("a{0}: &a{0} {{<<: [*a{1}, *a{1}]}}\n", 25), "limit of 200000 values"},
      {"a0: &a0 [x]\n" + numbered("a{0}: &a{0} [*a{1}]\n", 100), "limit of 64 levels"},
      {"a: &a " + std::string(1000000, 'x') + "\nb: [" + repeated("*a,", 1000) + "]", "or 32 MiB"}};
  for (const auto& [text, cause] : files) EXPECT_THAT(refusal_of_op(text), HasSubstr(cause));
}

TEST_F(Limits, AnOperatorPastOneIsRefused) {
  const auto with = [&](const std::string& from, const std::string& to) {
    return refusal_of_op(
        replace_all("name: x\nclass: elementwise\nflops: 1\noutputs:\n  y: {shape: [n]}\ndims:\n"
                    "  n: {max: 1099511627776}\ncases:\n  - {n: 1}\n",
                    from, to));
  };
  EXPECT_THAT(with("flops: 1", "flops: 1" + repeated("+1", 100000)), HasSubstr("limit of 1000 characters"));
  EXPECT_THAT(with("flops: 1", "flops: " + repeated("(", 400) + "1" + repeated(")", 400)),
              HasSubstr("limit of 64 levels"));
  EXPECT_THAT(with("dims:\n", "dims:\n" + numbered("  d{}: 1\n", 32)),
              HasSubstr("op.yaml:6: 'dims' has 33 entries, more than the limit of 32"));
  EXPECT_THAT(with("  - {n: 1}\n", numbered("  - {{n: {}}}\n", 10000)), HasSubstr("limit of 256"));
  EXPECT_THAT(with("[n]", "[n, 1e9, 1e9]"), HasSubstr("limit of 2^48 elements"));
  EXPECT_THAT(with("{n: 1}", "{n: 1099511627776}"), HasSubstr("TiB"));
}

TEST_F(Limits, JsonAndFilesWithoutAnEndAreRefused) {
  write("ws/workspace.json", std::string(4000000, '['));
  EXPECT_THAT(refusal({"status", "ws"}), HasSubstr("workspace.json:1: nested deeper than 128 levels"));
  write("ws/workspace.json", "{" + numbered("\"k{}\": {{}},", 100000) + "\"k1\": 1}");
  EXPECT_THAT(refusal({"status", "ws"}), HasSubstr("'k1' is given twice"));
  EXPECT_THAT(refusal({"workflow", "check", "/dev/zero"}), HasSubstr("not a regular file"));
}

TEST_F(Limits, ALongNameIsRefusedBeforeItsPatternIsTried) {
  const std::string name(1000000, 'x');
  for (const std::string& text :
       {"start: " + name + "\nstates: {}", "start: a\nstates:\n  ? " + name + "\n  : {end: refused}"})
    EXPECT_THAT(refusal({"workflow", "check", write("flow.yaml", "name: n\n" + text)}),
                HasSubstr("limit of 64 characters"));
}

}  // namespace
}  // namespace opsmith::test
