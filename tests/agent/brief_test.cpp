#include "agent/brief/brief.h"

#include "support/testing.h"

namespace opsmith::test {
namespace {

BriefFacts rmsnorm_facts() {
  const auto language = std::make_shared<Language>();
  language->brief = "Use the chip's vectors.";
  return {.op = load_operator(source_path("examples/rmsnorm")),
          .target = {.name = "chip", .languages = {language}},
          .mode_brief = "Port it."};
}

TEST(Briefs, EveryRoleIsToldAllTheFacts) {
  BriefFacts facts = rmsnorm_facts();
  facts.last = Verification{.gates = {{"precision", Verdict::fail("PRECISION_MAX", "y[3] is 7, not 2")}}};
  facts.history = {{1, "worker", "unrolled by four", "refused"}};
  facts.approach = "pack the operands";
  facts.notice = "a person chose to go on";
  facts.lessons = {"mind the tails"};
  for (const std::string role :
       {"worker", "precision_probe", "determinism_analyst", "optimizer", "fusion_optimizer", "researcher"}) {
    const std::string brief = render_brief(read_file(source_path("briefs/" + role + ".md")), role, facts);
    for (const char* fact : {"Port it.", "Use the chip's vectors.", "`weight` [cols]: read", "cols from 1 to 8192",
                             "y[3] is 7, not 2", "unrolled by four", "pack the operands", "a person chose to go on",
                             "mind the tails", "opsmith check", "handoff.json"}) {
      EXPECT_THAT(brief, HasSubstr(fact)) << role;
    }
    EXPECT_THAT(brief, Not(::testing::ContainsRegex("\n\n\n|[^\n]\n## "))) << role;
  }
}

TEST(Briefs, AGradientNamesItsOwnTensors) {
  BriefFacts facts = rmsnorm_facts();
  facts.direction = Direction::gradient;
  const std::string brief = render_brief("{{> operator}}", "t", facts);
  EXPECT_THAT(brief, HasSubstr("`grad_weight` [cols]: write"));
  EXPECT_THAT(brief, Not(HasSubstr("being ported")));
}

TEST(Briefs, TextStaysRawAndIsNeverATemplate) {
  BriefFacts facts = rmsnorm_facts();
  facts.notice = "a < b && {{op}} {{/notice}}";
  EXPECT_EQ(render_brief("{{#notice}}\n{{notice}}\n{{/notice}}\n{{#advice}}\nno\n{{/advice}}\n", "t", facts),
            facts.notice + "\n");
}

TEST(Briefs, ALongHistoryIsBounded) {
  BriefFacts facts = rmsnorm_facts();
  for (int attempt = 1; attempt <= 500; ++attempt)
    facts.history.push_back({attempt, "worker", std::string(2000, 'x'), ""});
  const std::string brief = render_brief("{{history}}", "t", facts);
  EXPECT_THAT(brief, HasSubstr("Attempt 500"));
  EXPECT_LT(brief.size(), 10000);
}

TEST(Briefs, AFaultyTemplateNamesItsPlace) {
  const auto fault = [](const char* text) { return input_error([&] { check_brief(text, "b.md"); }); };
  EXPECT_THAT(fault("\n{{#best}}\n{{histroy}}{{/best}}"), ::testing::ContainsRegex("b.md:3.*did you mean 'history'"));
  EXPECT_THAT(fault("{{> ../worker}}"), HasSubstr("unknown part"));
  EXPECT_THAT(fault("{{op"), HasSubstr("never closed"));
  EXPECT_THAT(fault("{{#best}}"), HasSubstr("b.md"));
}

}  // namespace
}  // namespace opsmith::test
