#include "review/lint/source_checks.h"

#include <fmt/core.h>

#include <random>

#include "review/lint/functions.h"
#include "support/testing.h"

namespace opsmith::test {
namespace {

std::string literal_checks(const std::string& code) {
  const review::PluginVocabulary vocabulary{{{"cpu", "target"}, {"backward", "mode"}},
                                            {"probe", "measure", "too_slow"}};
  review::Findings findings;
  review::check_literals({"a.cpp", cpp_tokens(code)}, vocabulary, findings);
  Strings names;
  names.reserve(findings.size());
  for (const auto& finding : findings) names.emplace_back(finding.check_name());
  return join(names, " ");
}

std::string function_spans(const std::string& code) {
  Strings spans;
  for (const auto& function : review::find_functions(cpp_tokens(code)))
    spans.push_back(fmt::format("{} {}-{}", function.name, function.first_line, function.last_line));
  return join(spans, ", ");
}

TEST(LiteralChecks, SeesEachWayToCompareWithAPluginsName) {
  for (const char* code :
       {R"(if (t == "cpu") {})", R"(return "backward" != run->mode;)", "x = t ==\n /* c */ \"cpu\"sv;",
        R"(if (t == std::string("cpu")) {})", R"(if (std::string_view{"cpu"} == t) {})", R"(if ((("cpu")) == t) {})",
        R"(if (!strcmp(t.c_str(), "cpu")) {})", R"(std::strcmp("cpu", t))", R"(t.compare("cpu") == 0)",
        R"(t.starts_with("cpu"))", R"(t == "c" "pu")", R"x(t == R"(cpu)")x", R"(doc["target"] == "cpu")",
        R"(constexpr auto host = "cpu"; bool f() { return t == host; })", R"(const char host[] = "cpu"; f(t == host);)",
        "#define HOST \"cpu\"\nbool b = t == HOST;", R"(#define IS_HOST(t) (t == "cpu"))"}) {
    EXPECT_EQ(literal_checks(code), "CORE_MODE_LEAK") << code;
  }
}

TEST(LiteralChecks, LookAlikesRaiseNothing) {
  for (const char* code : {R"(// t == "cpu")",
                           R"(/* state = "probe" */)",
                           R"(f("t == \"cpu\"");)",
                           R"x(f(R"(t == "cpu")");)x",
                           R"(if (doc["backward"] == other) {})",
                           R"(doc.at("backward") != nullptr)",
                           R"(doc.contains("backward"))",
                           R"(doc.find("backward") != doc.end())",
                           R"(if (key == "backward") {})",
                           R"(t == "cpus")",
                           R"(t == "cpu" + n)",
                           R"(std::string target = "cpu";)",
                           R"(flags.text("--target", "cpu"))",
                           R"(plugin.name == other.name)",
                           R"(plugin.name == "")",
                           R"(target.stages[0].name == "link")",
                           R"(action == "measure")",
                           R"(job.state == "RUNNING")",
                           R"(entry["to_state"] = route.to;)",
                           R"(std::string state = "";)"}) {
    EXPECT_EQ(literal_checks(code), "") << code;
  }
}

TEST(LiteralChecks, SeesAPluginsNameAgainstAnyLiteral) {
  for (const char* code : {R"(plugin.name == "x")", R"("x" != active_plugin->name())", R"(backendName == "x")",
                           R"(bool f(const Plugin& p) { return p.name == "x"; })",
                           R"(p.manifest["name"].text() == "x")", R"(strcmp(plugin.name.c_str(), "x"))"}) {
    EXPECT_EQ(literal_checks(code), "PLUGIN_NAME_BRANCH") << code;
  }
}

TEST(LiteralChecks, SeesAStateNamedInCode) {
  for (const char* code :
       {R"(state == "await_worker")", R"(next_state = "x";)", R"(route.to = "probe";)", R"(current != "measure")",
        R"(s == "too_slow")", R"(entry["to_state"] = "x";)", R"(return {.to = "probe"};)",
        R"(state = failed(a, b) ? other : "probe";)", R"(bool f(const State& s) { return s.name == "x"; })"}) {
    EXPECT_EQ(literal_checks(code), "FSM_HARDCODED_TRANSITION") << code;
  }
}

TEST(Functions, FindsEachKindOfDefinition) {
  const std::map<std::string, std::string> spans{
      {"namespace a::b {\nint f(int x = {}) {\n if (x) { g(); }\n}\n}", "f 2-4"},
      {"class A : public B<int> {\n public:\n A() : x{1}, y(2), Z<int>{3} {\n}\n ~A() {}\n int z{4};\n};",
       "A 3-4, ~A 5-5"},
      {"template <class T, class = decltype(g<T>())>\nauto A::f(T t) const noexcept(h()) -> std::vector<T> {\n}",
       "A::f 2-3"},
      {"bool A::operator==(A) const {\n}\nvoid operator()(int) {}", "A::operator== 1-2, operator() 3-3"},
      {"extern \"C\" __attribute__((hot)) void k() {\n const char* s = \"}\"; // }\n char c = '}';\n}", "k 1-4"},
      {"[[nodiscard]] std::function<void(int)> make() {\n return [](int) {};\n}", "make 1-3"},
      {"const auto f = [](int a, int b) {\n};\nTable t{{1, [&] {\n}}};", "f 1-2, (lambda) 3-4"},
      {"struct alignas(8) A {\n void f() override {\n}\n};\nenum class E { a, b };\nint t[] = {\n1};", "f 2-3"},
      {"struct tm* now() {\n}\nvoid f(struct stat* s) {\n}", "now 1-2, f 3-4"},
      {"MACRO(x)\nnamespace {\nvoid f() {}\n}", "f 3-3"},
      {"#if A\nvoid f(int) {\n#else\nvoid f() {\n#endif\n}\nvoid g() {}", "f 2-6, g 7-7"},
      {"#ifdef A\nvoid f() {}\n#else\nvoid g() {}\n#endif\n#define M() {", "f 2-2, g 4-4"},
      {"template <> void f<int>(int) {\n}", "f 1-2"},
      {"void cut() {\n x;", "cut 1-2"}};
  for (const auto& [code, expected] : spans) EXPECT_EQ(function_spans(code), expected) << code;
}

TEST(SourceChecks, BrokenCodeIsNoFault) {
  const Strings pieces =
      split(R"(( ) { } [ ] < > :: : ; = == ? , . operator template f const "cpu" string ~ #endif)", ' ');
  std::mt19937 random(1);
  for (int round = 0; round < 3000; ++round) {
    std::string code;
    for (int i = 0; i < 10; ++i) code += pieces[random() % pieces.size()] + "\n";
    ASSERT_NO_THROW(std::ignore = literal_checks(code) + function_spans(code)) << code;
  }
}

}  // namespace
}  // namespace opsmith::test
