#include "knowledge/kb_fixture.h"

namespace opsmith::test {
namespace {

const std::string vendor_loop = R"(
  for (int panel_at = 0; panel_at < depth; panel_at += 4) {
    float left = lhs[panel_at * 3 + 1] - bias;
    if (left > limit) { left = limit * 0.5f; }
    total[panel_at >> 2] += left * rhs[depth - panel_at];
  }
)";

/// The same, with other names, layout and braces.
const std::string disguised_loop = R"(for(int q=0;q<n;q+=4){ const float v = a[q*3+1]-b; // load
if (v > m)
  v = m*0.5f;
t[q>>2]+=v*r[n-q];}
)";

std::string fenced(const std::string& code, const std::string& language = "cpp") {
  return "A lesson.\n\n```" + language + "\n" + code + "\n```\n";
}

class KbScan : public KbTest {
 protected:
  void SetUp() override {
    KbTest::SetUp();
    write("vendor/include/chip.h", "#include \"chip/types.h\"\nvoid chip_copy(ChipTile* to, int n);\n");
    write("vendor/include/chip/types.h", "#pragma once\nstruct ChipTile { float v[8]; };\n");
    write("vendor/impl/tiler.h", "#define WARP_MAGIC 7\nstruct SecretTiler {};\nvoid frobnicate();\n");
    write("vendor/CMakeLists.txt", "add_library(ops \"${HIDDEN_OP_LIST}\")\n");
    write("vendor/gemm.cpp",
          "#include <cstdint>\n#include \"chip.h\"\n#include \"impl/tiler.h\"\n#include \"gen/tables.inc\"\n"
          "void run(float* lhs, float* rhs, float* total, int64_t depth, float bias, float limit) {" +
              vendor_loop +
              "  float sum = 0;\n  for (int i = 0; i < depth; ++i) sum += lhs[i];\n"
              "  chip_copy(nullptr, 1);\n}\n");
  }

  CliResult scan(const std::string& lesson, const Strings& more = {}) const {
    Strings arguments{"kb", "scan", write("c.md", lesson), "--source", "vendor", "--public", "vendor/include"};
    arguments.append_range(more);
    return opsmith(arguments);
  }

  /// The reasons for each lesson, from one scan.
  Strings reasons(const Strings& lessons) const {
    Strings arguments{"kb", "scan", "--json", "--source", "vendor", "--public", "vendor/include"};
    for (const std::string& lesson : lessons)
      arguments.push_back(write(std::to_string(100 + arguments.size()) + ".md", lesson));
    const Json report = opsmith(arguments).json();
    Strings all;
    for (const Json& candidate : report.at("candidates")) {
      Strings codes;
      for (const Json& refusal : candidate["refusals"]) codes.push_back(refusal["reason"]);
      all.push_back(join(codes, " "));
    }
    return all;
  }
};

TEST_F(KbScan, AnOrdinaryLoopOverPublicNamesPasses) {
  const CliResult result =
      scan("Run the total up to the limit, as `chip_copy` in chip.h does; int64_t will do.\n" +
           fenced("#include <cstdint>\n#include <chip.h>\nfloat f(ChipTile* tile, int64_t depth) {\n  float sum = 0;\n"
                  "  for (int i = 0; i < depth; ++i) sum += tile->v[i];\n  chip_copy(tile, 8);\n  return sum;\n}"));
  EXPECT_EQ(result.exit, 0) << result;
  EXPECT_THAT(own_ids(), ::testing::IsEmpty());
}

TEST_F(KbScan, ALessonThatIsAllCodeIsRefused) {
  const Strings snippets(20, fenced("int twice(int n) { return 2 * n; }"));
  EXPECT_THAT(reasons({join(snippets, "\n")}).at(0), HasSubstr("TOO_MUCH_CODE"));
}

TEST_F(KbScan, APrivateNameIsRefusedWhereverItStands) {
  const CliResult result = scan("Split the rows.\nSecretTiler's way.\n");
  EXPECT_EQ(result.exit, 1);
  EXPECT_THAT(result.out, HasSubstr("c.md:2: PRIVATE_NAME: 'SecretTiler' is in the source (impl/tiler.h)"));
  EXPECT_THAT(reasons({"Set WARP_MAGIC.", "Call `frobnicate`.", "Call frobnicate() first.", "用HIDDEN_OP_LIST列出",
                       "---\ntitle: \"\\x53ecretTiler\"\n---\nx", fenced("int frobnicate;"),
                       fenced("int a; // as panel_at"), fenced("SecretTiler", "text")}),
              ::testing::Each("PRIVATE_NAME"));
  EXPECT_THAT(reasons({"See impl/tiler.h.", "See ../tiler.h", "From gen/tables.inc", "As in vendor/gemm.cpp"}),
              ::testing::Each("PRIVATE_INCLUDE"));
}

TEST_F(KbScan, ASnippetMustCompileAgainstThePublicHeadersAlone) {
  EXPECT_EQ(reasons({fenced("ChipTile t;\nchip_copy(&t, 8);"), fenced("#include <chip.h>\nvoid f() { chip_copy(1); }"),
                     fenced("#include \"" + path("vendor/impl/tiler.h").string() + "\""), fenced("a -> b", "cmake"),
                     fenced("__kernel void f() {}", "opencl")}),
            (Strings{"", "SNIPPET_FAILED", "PRIVATE_INCLUDE SNIPPET_FAILED", "", "SNIPPET_FAILED"}));
  EXPECT_THAT(scan(fenced("int a;\nint b = nothing;")).out, ::testing::ContainsRegex("lesson:5:.*'nothing'"));
}

TEST_F(KbScan, ADevicesSnippetIsBuiltByItsTarget) {
  const std::string code = "__kernel void clear(__global real* y) { store_real(y, get_global_id(0), 0); }";
  const CliResult result = scan(fenced(code, "opencl"), {"--target", "opencl"});
  EXPECT_EQ(result.exit, 0) << result;
}

TEST_F(KbScan, ACopyIsFoundAfterRenamingAndReformatting) {
  const size_t middle = disguised_loop.find("if (");
  EXPECT_THAT(reasons({fenced(disguised_loop, "text"), "It's done as " + disguised_loop,
                       fenced("/* " + disguised_loop + " */", "text"),
                       fenced(disguised_loop.substr(0, middle), "text") + fenced(disguised_loop.substr(middle), "text"),
                       fenced(std::string(disguised_loop).insert(middle, "count_it();\n"), "text")}),
              ::testing::Each("COPIED_SHAPE"));
  EXPECT_THAT(scan(fenced(disguised_loop, "text")).out, ::testing::ContainsRegex("c.md:4: COPIED_SHAPE.*gemm.cpp:6"));
  write("vendor/include/inline.h", vendor_loop);
  EXPECT_EQ(scan(fenced(disguised_loop, "text")).exit, 0);
}

TEST_F(KbScan, ACopyIsFoundAcrossThePiecesOfALargeFile) {
  fs::remove(path("vendor/gemm.cpp"));
  const size_t lines = ((size_t{2} << 20U) - 100) / 1024;
  std::string padding;
  for (size_t line = 0; line < lines; ++line) padding += "//" + std::string(1021, '-') + "\n";
  write("vendor/large.cpp", padding + "//" + std::string(900, '-') + vendor_loop + padding);
  EXPECT_THAT(scan(fenced(disguised_loop, "text")).out, HasSubstr("large.cpp:" + std::to_string(lines + 2)));
}

TEST_F(KbScan, ACoveredCandidateBecomesEvidenceOnce) {
  EXPECT_THAT(scan("Keep two buffers, so that zebra loads overlap.", {"--add"}).out, HasSubstr("is filed as"));
  const std::string id = own_ids().at(0);
  for (int time = 0; time < 2; ++time)
    EXPECT_EQ(scan("A zebra load overlaps if you keep two buffers.", {"--json"}).json()["candidates"][0]["covered_by"],
              id);
  EXPECT_EQ(scan("Zebra loads overlap if WARP_MAGIC keeps two buffers.", {"--add"}).exit, 1);
  EXPECT_EQ(effects_on(id), (Strings{"proposed", "repeated"}));
  EXPECT_EQ(status_of(id), "candidate");
}

TEST_F(KbScan, AScanThatReadsNoSourceIsBadInput) {
  write("c.md", "A lesson.");
  write("binary/lib.so", std::string("ELF\0", 4));
  write("binary/README.md", "words");
  fs::create_directory(path("empty"));
  for (const char* source : {"absent", "empty", "binary", "vendor/include"}) {
    const CliResult result = opsmith({"kb", "scan", "c.md", "--source", source, "--public", "vendor/include"});
    EXPECT_EQ(result.exit, 2) << result;
    EXPECT_THAT(result.err, HasSubstr(source));
  }
  EXPECT_EQ(scan("A lesson.", {"--public", "absent"}).exit, 2);
  EXPECT_EQ(scan("---\ntitle: [\n---\n").exit, 2);
}

/// The same source, read by an agent.
class LearnMode : public KbScan {
 protected:
  CliResult learn(const std::string& modes = "learn", Strings more = {}, const Environment& environment = {}) const {
    more.insert(more.end(), {"--source", "vendor", "--public", "vendor/include"});
    return run(modes, more, environment);
  }

  Strings files_with(const std::string& folder, const std::string& word) const {
    Strings found;
    for (const auto& entry : fs::recursive_directory_iterator(path(folder))) {
      if (entry.is_regular_file() && read_file(entry).contains(word)) found.push_back(entry.path());
    }
    return found;
  }

  const std::string in_lessons_ = "mkdir -p kernel/lessons; cd kernel/lessons\n";
};

TEST_F(LearnMode, OnlyScannedLessonsLeaveTheSeal) {
  const std::string reads = R"(name=$(grep -o 'Secret[A-Za-z]*' module/impl/tiler.h)
test -f public/chip.h || exit 1
echo "$name in my notes" | tee kernel/NOTES.md
echo "{\"summary\": \"$name\", \"lessons\": [\"$name is quick.\"]}" > handoff.json
)" + in_lessons_ + R"(echo 'Elementwise work likes two zebra buffers.' > $name.md
echo "Okapi tiles come from $name." > tiles.md)";
  // The next agent may read the folder around the cache and the workspace, and still finds no notes.
  const std::string mends = "cd " + path().string() + " && test -f vendor/gemm.cpp || exit 1\n" + R"(
grep -rqs 'my [n]otes' cache ws /task && exit 1
cd /task && grep -q 'tiles.md:1' BRIEF.md || exit 1
)" + in_lessons_ + "rm handoff-*; sed -i 's/Secret[A-Za-z]*/a planner/' tiles.md";
  agent({{"learn-1", reads}, {"learn-2", mends}, {"port-1", writes(scale_kernel())}});
  const CliResult result = learn("learn", {"-B", "read=" + path().string()}, {{"OPSMITH_CACHE", path("cache")}});
  ASSERT_EQ(result.exit, 0) << result;
  EXPECT_THAT(result.out, HasSubstr("FAIL PRIVATE_NAME"));
  EXPECT_THAT(result.out + result.err, Not(HasSubstr("SecretTiler")));
  EXPECT_THAT(files_with("cache/sealed", "SecretTiler in my notes"), Not(::testing::IsEmpty()));
  EXPECT_EQ(own_ids(), (Strings{"elementwise-work-likes-two-zebra-buffers", "okapi-tiles-come-from-a-planner"}));

  ASSERT_EQ(learn("learn,port").exit, 0);
  EXPECT_THAT(text("ws/phases/2-port/attempts/001/brief.md"), HasSubstr("(unproven) Elementwise work likes"));
  EXPECT_THAT(files_with("ws", "SecretTiler"), ::testing::IsEmpty());
  EXPECT_THAT(files_with("home", "SecretTiler"), ::testing::IsEmpty());
  EXPECT_EQ(opsmith({"finalize", "ws"}).exit, 0);
  EXPECT_EQ(opsmith({"conformance", "capture", "ws", "--out", "snapshot.json"}).exit, 0);
  EXPECT_EQ(opsmith({"report", "ws", "--out", "report.html"}).exit, 0);
}

TEST_F(LearnMode, WithNothingThatPassesItIsRefused) {
  agent({{"learn-1",
          in_lessons_ + "echo 'Set WARP_MAGIC.' > a.md; opsmith check | grep -q PRIVATE_NAME || echo ok > b.md"}});
  const CliResult result = learn("learn", {"--topic", "build"});
  EXPECT_EQ(result.exit, 1) << result;
  EXPECT_EQ(roles().size(), 3U);
  EXPECT_THAT(own_ids(), ::testing::IsEmpty());
}

TEST_F(LearnMode, ATurnThatWritesNoLessonIsRefused) {
  agent({{"learn-1", "echo 'Nothing yet.' > kernel/notes.txt"},
         {"learn-2", in_lessons_ + "echo 'Zebra rows race.' > a.md"}});
  const CliResult result = learn();
  EXPECT_EQ(result.exit, 0) << result;
  EXPECT_THAT(result.out, HasSubstr("NO_LESSONS"));
}

TEST_F(LearnMode, WhatNoLessonCouldBeIsRefusedAndEndsNoRun) {
  Strings many(300);
  for (size_t i = 0; i < many.size(); ++i) many[i] = std::to_string(i);
  agent(
      {{"learn-1", "cat > handoff.json <<'END'\n" + dump_json({{"lessons", many}}) + "\nEND\n"},
       {"learn-2", in_lessons_ + R"(rm *; printf 'a\0b' > nul.md; yes word | head -c 900000 | tr '\n' ' ' > long.md)"},
       {"learn-3", in_lessons_ + "rm *; echo 'Zebra rows race.' > a.md"}});
  const CliResult result = learn();
  EXPECT_EQ(result.exit, 0) << result;
  EXPECT_THAT(result.out, ::testing::ContainsRegex("TOO_MANY_LESSONS\n.*MALFORMED_LESSON\n"));
  EXPECT_EQ(own_ids(), Strings{"zebra-rows-race"});
}

TEST_F(LearnMode, TheWordsOfATurnThatWasUnavailableAreSealedToo) {
  agent({{"learn-1", "grep -o 'Secret[A-Za-z]*' module/impl/tiler.h >&2; exit 75"}});
  const CliResult result = learn("learn", {"-B", "retries=0"}, {{"OPSMITH_CACHE", path("cache")}});
  EXPECT_EQ(result.exit, 3) << result;
  EXPECT_THAT(result.err, Not(HasSubstr("SecretTiler")));
  EXPECT_THAT(files_with("ws", "SecretTiler"), ::testing::IsEmpty());
  EXPECT_THAT(files_with("cache/sealed", "SecretTiler"), ::testing::Contains(::testing::EndsWith("unavailable.txt")));
  EXPECT_THAT(opsmith({"status", "ws"}).out, HasSubstr("unavailable.txt"));
}

TEST_F(LearnMode, AWorkspaceOfTheFirstReleaseGoesOnWithItsSourceAndTopic) {
  agent({{"learn-1", "exit 77"}});
  ASSERT_EQ(learn("learn", {"--topic", "build"}).exit, 3);
  Json job = read_json(path("ws/workspace.json"));
  const Json study{{"source", fs::canonical(path("vendor"))},
                   {"public_folders", Strings{fs::canonical(path("vendor/include"))}},
                   {"topic", "build"}};
  job["phases"][0] = {{"mode", "learn"}, {"direction", "forward"}, {"study", study}};
  write_json(path("ws/workspace.json"), job);

  agent({{"learn-1", "grep -q 'its build system' BRIEF.md && test -f public/chip.h || exit 1\n" + in_lessons_ +
                         "echo 'Zebra rows race.' > a.md"}});
  const CliResult result = learn("learn", {"--topic", "build"});
  EXPECT_EQ(result.exit, 0) << result;
  EXPECT_EQ(workspace().job.phases.size(), 1U);
  EXPECT_EQ(own_ids(), Strings{"zebra-rows-race"});
}

TEST_F(LearnMode, BadInputIsRefusedBeforeAnyAgent) {
  EXPECT_THAT(run("learn").err, HasSubstr("needs --source"));
  EXPECT_THAT(learn("port").err, HasSubstr("for a mode that delivers lessons"));
  EXPECT_THAT(learn("learn", {"--topic", "biuld"}).err, HasSubstr("did you mean 'build'"));
  EXPECT_THAT(learn("learn,optimize").err, HasSubstr("needs a kernel to start from"));
  EXPECT_EQ(run("learn", {"--source", "absent"}).exit, 2);
  EXPECT_EQ(opsmith({"verify", "op", "--kernel", "op/reference.cpp", "--mode", "learn"}).exit, 2);
  EXPECT_FALSE(fs::exists(path("ws")));
}

TEST_F(LearnMode, AnOutsideModeDeliversLessonsTooAndAnotherSourceAddsAPhase) {
  write("audit/plugin.yaml",
        "{kind: mode, name: audit, workflow: flow.yaml, delivers: lessons, topics: {t: Find flaws.}}");
  write("audit/briefs/auditor.md", "{{mode_brief}}\n");
  write("audit/flow.yaml", R"(name: audit
start: look
states:
  look: {role: auditor, next: [to: judge]}
  judge: {action: measure, next: [{when: gate.shape == 'pass', to: keep}, to: done_badly]}
  keep: {action: finalize, next: [to: done]}
  done: {end: accepted}
  done_badly: {end: refused}
)");
  agent({{"audit-1", "grep -q 'Find flaws' BRIEF.md || exit 1\n" + in_lessons_ + "echo 'Zebra rows race.' > a.md"}});
  const Environment plugins{{"OPSMITH_PLUGIN_PATH", path("audit")}};
  for (int time = 0; time < 2; ++time) ASSERT_EQ(learn("audit", {}, plugins).exit, 0);
  EXPECT_EQ(effects_on("zebra-rows-race"), Strings{"proposed"});
  EXPECT_EQ(run("audit", {"--source", "vendor/impl"}, plugins).exit, 0);
  EXPECT_EQ(effects_on("zebra-rows-race"), (Strings{"proposed", "repeated"}));
}

}  // namespace
}  // namespace opsmith::test
