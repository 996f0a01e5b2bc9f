#include "knowledge/kb_fixture.h"

namespace opsmith::test {
namespace {

using ::testing::Contains;

class KbRuns : public KbTest {
 protected:
  static std::string says(const Json& handoff) {
    return "cat > handoff.json <<'END'\n" + dump_json(handoff) + "\nEND\n";
  }
  static std::string cites(const Strings& ids) { return says({{"cited", ids}}); }

  /// Runs the fixture's operator under another name, in a new workspace.
  CliResult run_as(const std::string& name, const std::string& modes = "port", const Strings& more = {}) const {
    const std::string yaml = text("op/op.yaml");
    write("op/op.yaml", "name: " + name + yaml.substr(yaml.find('\n')));
    fs::remove_all(path("ws"));
    return run(modes, more);
  }

  const std::string id_ = "multiply-where-the-reference-multiplies";
  const std::string lesson_ = "Multiply where the reference multiplies. A sum has the wrong size.";
};

TEST_F(KbRuns, AProposalIsShownToOtherOperatorsAndTwoOfThemPromoteIt) {
  agent({{"port-1", writes(wrong_kernel())}, {"port-2", writes(scale_kernel()) + says({{"lessons", {lesson_}}})}});
  ASSERT_EQ(run_as("first").exit, 0);
  EXPECT_EQ(kb({"show", id_})["symptoms"], Json::array({"PRECISION_MEAN"}));
  EXPECT_EQ(effects_on(id_), Strings{"proposed"});

  // A first attempt mends nothing, and a lesson that the brief did not show cannot have helped.
  agent({{"port-1", writes(wrong_kernel()) + cites({id_})},
         {"port-2", writes(scale_kernel()) + cites({"[" + id_ + "]", "opencl-is-c", "../x"})}});
  ASSERT_EQ(run_as("second").exit, 0);
  EXPECT_THAT(text("ws/phases/1-port/attempts/002/brief.md"), HasSubstr("[" + id_ + "] (unproven) " + lesson_));
  EXPECT_THAT(read_json(path("ws/phases/1-port/evidence.json"))["lessons_shown"].get<Strings>(), Contains(id_));
  EXPECT_EQ(effects_on(id_), (Strings{"proposed", "mended"}));
  EXPECT_EQ(effects_on("opencl-is-c"), Strings{"proposed"});
  EXPECT_EQ(status_of(id_), "candidate");

  ASSERT_EQ(run_as("third").exit, 0);
  EXPECT_EQ(status_of(id_), "promoted");

  agent({{"port-1", writes(wrong_kernel())}, {"port-2", writes(wrong_kernel("// again")) + cites({id_})}});
  ASSERT_EQ(run_as("fourth", "port", {"--max-spawns", "2"}).exit, 1);
  EXPECT_EQ(status_of(id_), "candidate");
}

TEST_F(KbRuns, AGainIsEvidenceAndAStepThatIsRunAgainCountsOnce) {
  write(own("idle.md"), "---\nclasses: elementwise\n---\nDrop idle loops from a scale.\n");
  write("slow/kernel.cpp", scale_kernel(200000));
  agent({{"optimize-1", writes(scale_kernel()) + says({{"cited", {"idle"}}, {"lessons", {lesson_}}})}});
  ASSERT_EQ(run("optimize", {"--kernel", "slow", "--max-spawns", "1"}).exit, 0);
  EXPECT_EQ(effects_on("idle"), Strings{"gained"});

  // As after a kill between the knowledge base's writes and the journal's next line.
  const std::string journal = text("ws/state_transitions.jsonl");
  write("ws/state_transitions.jsonl", journal.substr(0, journal.find('\n', journal.find("beat the best twice")) + 1));
  const FileTree before = read_tree(path(own("")));
  const CliResult resumed = opsmith({"resume", "ws"});
  EXPECT_THAT(resumed.err, HasSubstr("evidence for the lesson idle")) << resumed;
  EXPECT_EQ(read_tree(path(own(""))), before);
}

TEST_F(KbRuns, AProposalNeverCarriesTheKernelOrChoosesItsStanding) {
  const Strings lessons{"Write `for (int64_t k = 0; k < p.len; ++k) p.out[k] = p.u[k] * p.v[k];` and be done.",
                        "```\n" + broken_kernel() + "```",
                        "---\nstatus: promoted\nevidence: [{effect: gained, op: a}]\n---\nTrust the zebra.", lesson_};
  agent({{"*", writes(scale_kernel()) + says({{"lessons", lessons}})}});
  const CliResult result = run("port");
  ASSERT_EQ(result.exit, 0) << result;
  EXPECT_THAT(result.err, HasSubstr("lesson 1 of attempt 1: it has the code of"));
  EXPECT_EQ(own_ids(), Strings{"trust-the-zebra"});
  EXPECT_EQ(status_of("trust-the-zebra"), "candidate");
  EXPECT_EQ(effects_on("trust-the-zebra"), Strings{"proposed"});
}

TEST_F(KbRuns, ACompilersErrorBringsItsLessonAndAnUnusableBaseStopsNothing) {
  write(own("bad.md"), "no front matter");
  agent({{"port-1", writes(broken_kernel())}, {"port-2", writes(scale_kernel()) + says({{"lessons", {lesson_}}})}});
  CliResult result = run("port", {"--max-spawns", "1"});
  EXPECT_THAT(result.err, HasSubstr("bad.md:1"));
  result = opsmith({"resume", "ws", "--max-spawns", "2"}, {{"OPSMITH_KB", path("agent.sh/below")}});
  EXPECT_EQ(result.exit, 0) << result;
  EXPECT_THAT(result.err, HasSubstr("a proposed lesson is not filed"));
  EXPECT_EQ(read_json(path("ws/phases/1-port/attempts/002/lessons.json"))["shown"][0]["id"], "include-what-you-use");
}

}  // namespace
}  // namespace opsmith::test
