// A language that is built outside the tree, and taken from an agent's brief to the user's own program.

#include "engine/run_fixture.h"
#include "evidence/verification.h"
#include "util/data/json.h"

namespace opsmith::test {
namespace {

/// A kernel is main.formula, with an expression of x, and any other formulas that it names. # starts a comment.
constexpr const char* formula_manifest = R"(kind: language
name: formula
targets: [cpu]
library: plugin.so
support: support
brief: Write one expression in kernel/main.formula.
toolchain: [sh, -c, echo formula 3.1]
stages:
  - {name: translate, scope: tree, sources: ["*.formula"], command: [sh, .language/translate.sh, "{output}", "{inputs}"]}
)";

/// It leaves a source and a header for the target's stage, and an object for the linker.
constexpr const char* formula_translator = R"sh(set -e
out=$1
shift
for file; do
  name=$(basename "$file" .formula)
  echo "float formula_$name(float x);" >> "$out/formulas.h"
  echo "float formula_$name(float x) { return $(sed 's/#.*//; s/@/formula_/g' "$file"); }" >> "$out/all.txt"
done
cat "$out/formulas.h" "$out/all.txt" | g++ -x c++ -fPIC -c - -o "$out/formulas.o"
read input output < arguments.txt
cat > "$out/entry.cpp" <<END
#include "formulas.h"
#include "op.h"
extern "C" void kernel(const op::Args& a) { for (int64_t i = 0; i < a.n; ++i) a.$output[i] = formula_main(a.$input[i]); }
END
)sh";

constexpr const char* formula_library = R"(#include "plugin/plugin.h"
using namespace opsmith;
struct Formula : Language {
  using Language::Language;
  FileTree bindings(const Operator& op, Direction direction, Dtype) const override {
    std::string names;
    for (const Tensor& tensor : op.signature(direction).tensors) names += tensor.name + " ";
    return {{"arguments.txt", names + "\n"}};
  }
  std::vector<CppToken> tokens(std::string_view source) const override {
    return Language::tokens(source.substr(0, source.find('#')));
  }
};
void opsmith_plugin_v1(const Plugin& plugin, Contributions& out) { out.language = std::make_shared<Formula>(plugin); }
)";

class OutsideLanguage : public RunTest {
 protected:
  void SetUp() override {
    write("formula/plugin.yaml", formula_manifest);
    write("formula/support/translate.sh", formula_translator);
    write("formula.cpp", formula_library);
    const RunResult built =
        shell("g++ -std=c++20 -shared -fPIC -I '" + source_path("src").string() + "' formula.cpp -o formula/plugin.so");
    ASSERT_TRUE(built.ok()) << built.err;
    write("op/op.yaml",
          "name: line\nclass: elementwise\ndims: {n: {min: 1, max: 4096}}\ninputs: {x: {shape: [n]}}\n"
          "outputs: {y: {shape: [n]}}\nflops: n\ncases: [{n: 1024}]\nsource: {path: old.txt, run: false, forbid: "
          "[fmaf]}\n");
    write("op/old.txt", "fmaf(2, x, 1)\n");
    write("op/reference.cpp",
          "#include \"op.h\"\nvoid reference(const op::Args& a) { for (int i = 0; i < a.n; ++i) a.y[i] = 2 * a.x[i] + "
          "1; }");
  }

  RunResult shell(const std::string& line) const {
    return run_command({.argv = {"sh", "-c", line}, .environment = inherited_environment(), .directory = path()});
  }

  Environment plugins() const { return {{"OPSMITH_PLUGIN_PATH", path("formula")}}; }

  Verification verdict_on(const std::string& formula) const {
    write("k/main.formula", formula);
    return opsmith({"verify", "op", "--kernel", "k", "--quick", "--hw", "H100", "--json"}, plugins()).json();
  }

  void expect_verdicts_to_follow_the_files() const {
    const Verification right = verdict_on("2 * x + 1  # and no fmaf\n");
    EXPECT_EQ(right.status, Status::pass) << describe(right);
    EXPECT_EQ(right.provenance.languages.value().at("formula"), "formula 3.1");
    EXPECT_EQ(verdict_on("2 * x + 2\n").gates.at("precision").reason, "PRECISION_MEAN");
    const Verification broken = verdict_on("fmaf(2, x, 1)\n");
    EXPECT_EQ(broken.gates.at("build").reason, "BUILD_FAILED");
    EXPECT_EQ(broken.gates.at("forbidden_names").reason, "FORBIDDEN_NAME");
  }
};

TEST_F(OutsideLanguage, IsWrittenByAnAgentJudgedAndExported) {
  expect_verdicts_to_follow_the_files();

  agent({{"port-1",
          "grep -q 'one expression' BRIEF.md && grep -q 'x y' arguments.txt || exit 1\n"
          "echo '@twice(x) + 1' > kernel/main.formula; echo '2 * x' > kernel/twice.formula"}});
  const CliResult misspelt = run("port", {"--language", "formulas"}, plugins());
  EXPECT_EQ(misspelt.exit, 2);
  EXPECT_THAT(misspelt.err, HasSubstr("did you mean 'formula'"));
  const CliResult ported = run("port", {"--language", "formula"}, plugins());
  ASSERT_EQ(ported.exit, 0) << ported;
  EXPECT_TRUE(workspace().job.plugins.contains("language formula"));

  const CliResult exported = opsmith({"export", "ws", "--out", "line"}, plugins());
  ASSERT_EQ(exported.exit, 0) << exported;
  write(
      "CMakeLists.txt",
      "cmake_minimum_required(VERSION 3.16)\nproject(user CXX)\nadd_subdirectory(line)\nadd_executable(user user.cpp)\n"
      "target_link_libraries(user PRIVATE line::forward_fp32)\n");
  write("user.cpp",
        "#include <line.h>\nint main() { alignas(64) float x[16] = {3}, y[16] = {};\n"
        "return !line_ops::forward_fp32::run({x, y, 1}) || y[0] != 7; }\n");
  const RunResult used = shell("cmake -S . -B b && cmake --build b && b/user");
  EXPECT_TRUE(used.ok()) << used.out << used.err;
}

}  // namespace
}  // namespace opsmith::test
