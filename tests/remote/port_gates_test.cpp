#include "gates/forbidden_names.h"
#include "gates/registry.h"
#include "remote/port_fixture.h"
#include "util/data/json.h"

namespace opsmith::test {
namespace {

Strings names_found(const FileTree& files) {
  Strings found;
  for (const NameUse& use : find_names(files, {"_mm*", "old::copy", "immintrin.h"}, {}))
    found.push_back(use.file + ":" + std::to_string(use.line) + " " + use.name);
  return found;
}

TEST(ForbiddenNames, CommentsStringsProseAndOtherScopesRaiseNothing) {
  EXPECT_EQ(names_found({{"k.cpp", "// _mm_add\n/* old::copy */ auto s = \"_mm_add\"; x_mm(); std::copy(); copy();"},
                         {"NOTES.md", "was _mm_add"}}),
            Strings{});
}

TEST(ForbiddenNames, AreFoundHoweverTheyAreWritten) {
  EXPECT_EQ(names_found({{"k.cpp", "#include <x86/immintrin.h>\n#if 0\n_mm_add\n#endif\n::lib::old :: copy();"}}),
            (Strings{"k.cpp:1 immintrin.h", "k.cpp:3 _mm_add", "k.cpp:5 old::copy"}));
  EXPECT_EQ(names_found({{"k.cpp", "copy(); v.copy();"}, {"k.h", "using namespace old;"}}),
            Strings{"k.cpp:1 old::copy"});
  EXPECT_EQ(names_found({{"k.cpp", "#define ADD _m ## m_add"}}), Strings{"k.cpp:1 _mm_add"});
  EXPECT_EQ(names_found({{"k.cpp", "_m\\\nm_add();"}}), Strings{"k.cpp:1 _mm_add"});
  EXPECT_EQ(names_found({{"k.cpp", "#include \"a.md\""}, {"a.md", "_mm_add();"}}), Strings{"a.md:1 _mm_add"});
}

class PortGates : public PortTest {
 protected:
  PortGates() {
    write("op/source/old.h", "void old_affine(float* out, const float* in, int count);\n");
    write_source("2 * in[i] + 1");
    write("op/adapter.cpp", kernel_with("old_affine(a.y, a.x, a.n);", "#include \"old.h\""));
    write_operator("source: {path: source, adapter: adapter.cpp, forbid: ['old_*']}");
  }

  void write_source(const std::string& value) const {
    write("op/source/old.cpp",
          "void old_affine(float* out, const float* in, int count) { for (int i = 0; i < count; ++i) out[i] = " +
              value + "; }");
  }

  Verdict replay(const std::string& gate, const Evidence& evidence) const {
    return GateRegistry("port", "cpu")
        .judge(load_operator(path("op")), read_tree(path("kernel")), evidence)
        .gates.at(gate);
  }
};

TEST_F(PortGates, TheSourceIsRunThroughItsAdapterAndFrozenByHash) {
  const CliResult result = verify({"--quick"});
  ASSERT_EQ(result.exit, 0) << result;
  const Verification verification = result.json();
  EXPECT_EQ(verification.source->sha256, tree_sha256(load_operator(path("op")).source_files()));
  EXPECT_EQ(verification.source->timing, SourceOrigin::Timing::in_turns);
  for (const char* gate : {"source", "source_cases", "forbidden_names"})
    EXPECT_EQ(verification.gates.at(gate).verdict, Verdict::Kind::pass) << gate;

  Evidence evidence = read_evidence(path("evidence.json"));
  evidence.source->origin.target = "arm64";
  EXPECT_EQ(replay("source", evidence).reason, "SOURCE_CHANGED");
  evidence.source.reset();
  EXPECT_EQ(replay("source", evidence).reason, "NO_EVIDENCE");
  write_source("in[i] + in[i] + 1");
  EXPECT_EQ(replay("source", read_evidence(path("evidence.json"))).reason, "SOURCE_CHANGED");
}

TEST_F(PortGates, ADroppedCaseAndAnOldNameAreBothNamed) {
  write_kernel("if (a.n == 100) return;\nconst int old_style = 0;\n" + right_body);
  const CliResult result = verify({"--quick"});
  ASSERT_EQ(result.exit, 1) << result;
  const Verification verification = result.json();
  EXPECT_THAT(verification.gates.at("source_cases").detail, HasSubstr("computes n=100 fp32, and"));
  EXPECT_THAT(verification.gates.at("forbidden_names").detail, HasSubstr("kernel.cpp:5: old_style"));
}

TEST_F(PortGates, ASourceThatDisagreesStopsThePortEvenIfItIsNotTheBaseline) {
  write_source("3 * in[i]");
  for (const char* baseline : {"source", "reference"}) {
    write_operator(std::string("source: {path: source, adapter: adapter.cpp}\nperformance: {baseline: ") + baseline +
                   "}");
    const CliResult result = verify({"--quick"});
    EXPECT_EQ(result.exit, 2) << result;
    EXPECT_THAT(result.err, HasSubstr("disagrees with the reference"));
  }
}

TEST_F(PortGates, ASourceForReadingIsNeverBuiltButItsNamesStayForbidden) {
  write("op/source/old.cpp", "this is for another compiler");
  write_operator("source: {path: source, run: false, target: elsewhere, forbid: [kernel]}");
  const CliResult result = verify({"--quick"});
  ASSERT_EQ(result.exit, 1) << result;
  const Verification verification = result.json();
  EXPECT_EQ(verification.gates.at("source").reason, "READING_ONLY");
  EXPECT_EQ(verification.gates.at("forbidden_names").reason, "FORBIDDEN_NAME");
  EXPECT_EQ(verification.performance.baseline, BaselineKind::reference);
}

TEST_F(PortGates, AHostFileOfCommentsIsNoDelivery) {
  const GateRegistry registry("port", "cpu");
  const Gate& delivery = *std::ranges::find(registry.gates(), "delivery", &Gate::name);
  Target target = registry.target();
  target.required_files = {"host/*_tiling.h"};
  const auto reason = [&](const std::string& tiling) {
    return delivery.judge({load_operator(path("op")), target, {{"k.cpp", ""}, {"host/a_tiling.h", tiling}}, {}}).reason;
  };
  EXPECT_EQ(reason("// to do\n"), "DELIVERY_INCOMPLETE");
  EXPECT_EQ(reason("struct Tiling { int rows; };\n"), "");
}

}  // namespace
}  // namespace opsmith::test
