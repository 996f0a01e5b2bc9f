// Whole runs of the real binary. The agent programs are the real ones, from tools/install-agent-clis, each
// with a dummy key and no network but a mock model on the loopback of its own namespace.

#include <fmt/core.h>

#include "fixture.h"
#include "util/data/json.h"

namespace opsmith::test {
namespace {

std::string doubling_kernel(const std::string& factor) {
  return "#include \"op.h\"\nextern \"C\" void kernel(const op::Args& a) {\n"
         "  for (int64_t i = 0; i < a.n; ++i) a.y[i] = a.x[i] * " +
         factor + ";\n}\n";
}

class WholeRun : public AgentTest {
 protected:
  WholeRun() {
    write("ops/twice/op.yaml", R"(
name: twice
class: elementwise
dtypes: [fp32]
dims: {n: {min: 1, max: 4096}}
inputs: {x: {shape: [n]}}
outputs: {y: {shape: [n]}}
flops: n
cases: [{n: 4096}]
reference: reference.cpp
)");
    write("ops/twice/reference.cpp",
          "#include \"op.h\"\nvoid reference(const op::Args& a) { for (int64_t i = 0; i < a.n; ++i) a.y[i] = a.x[i] * "
          "2; }\n");
  }

  static Strings run_arguments(const std::string& workspace, const std::string& backend, const Strings& options) {
    Strings arguments{"run", "ops/twice", "--mode", "port", "--workspace", workspace, "--backend", backend, "--json"};
    for (const auto& option : options) arguments.insert(arguments.end(), {"-B", option});
    return arguments;
  }

  /// A wrong kernel and then a right one, from a shell script.
  CliResult run_script(const std::string& workspace) const {
    write("agent",
          fmt::format("#!/bin/sh\ncat > kernel/kernel.cpp <<END\n{}END\n", doubling_kernel("$OPSMITH_ATTEMPT")));
    return opsmith(run_arguments(workspace, "command", {"run=agent"}));
  }

  /// Each gate's verdict and reason, for each attempt.
  Strings verdicts(const std::string& workspace) const {
    Strings all;
    for (const char* attempt : {"001", "002"}) {
      const fs::path file = path(workspace) / "phases/1-port/attempts" / attempt / "verification.json";
      for (const auto& [gate, verdict] : read_verification(file).gates) {
        all.push_back(fmt::format("{} {} {} {}", attempt, gate, dump_json(verdict.verdict), verdict.reason));
      }
    }
    return all;
  }
};

TEST_F(WholeRun, ReplayAndManualGiveTheScriptsVerdicts) {
  ASSERT_EQ(run_script("script").exit, 0);
  EXPECT_THAT(verdicts("script"), ::testing::Contains(HasSubstr("001 precision \"fail\"")));
  EXPECT_EQ(opsmith(run_arguments("replayed", "replay", {"from=script"})).exit, 0);
  EXPECT_EQ(verdicts("replayed"), verdicts("script"));

  EXPECT_EQ(opsmith(run_arguments("by-hand", "manual", {})).exit, 10);
  for (const std::string attempt : {"1", "2"}) {
    const std::string scratch = "by-hand/phases/1-port/attempts/00" + attempt + "/scratch";
    Command check = opsmith_command({"check"});
    check.directory = write(scratch + "/kernel/kernel.cpp", doubling_kernel(attempt)).parent_path();
    EXPECT_EQ(run_command(check).status.code, attempt == "1" ? 1 : 0);
    EXPECT_EQ(opsmith({"resume", "by-hand"}).exit, attempt == "1" ? 10 : 0);
  }
  EXPECT_EQ(verdicts("by-hand"), verdicts("script"));
}

TEST_F(WholeRun, AnOutageChargesNoAttemptAndItsCostIsKept) {
  write("agent", "#!/bin/sh\necho '{\"type\": \"result\", \"dollars\": 0.5}'; exit 75\n");
  const CliResult down = opsmith(run_arguments("ws", "command", {"run=agent", "retries=1", "retry_delay=0"}));
  EXPECT_EQ(down.exit, 3) << down;
  const Json spent = opsmith({"status", "ws", "--json"}).json()["spent"];
  EXPECT_EQ(spent["spawns"], 0);
  EXPECT_EQ(spent["dollars"], 1);
}

struct ModelClient {
  const char* name;
  const char* backend;
  const char* option;
  const char* read_tool;  ///< if its own way to read a file is worth trying beside planted instructions
  const char* read_arguments;
};

class ModelRun : public WholeRun, public ::testing::WithParamInterface<ModelClient> {
 protected:
  static bool is_program() { return GetParam().backend != std::string("http"); }
  static fs::path program() { return build_path("agent-clis/node_modules/.bin") / GetParam().backend; }

  void SetUp() override {
    if (is_program() && !fs::exists(program())) GTEST_SKIP() << "run tools/install-agent-clis first";
  }

  CliResult run_against(const Json& steps) const {
    write_json(path("script.json"), {{"steps", steps}});
    Strings options{"model=claude-sonnet-4-5", GetParam().option, "retry_delay=0.01"};
    options.emplace_back(GetParam().name == std::string("claude") ? "base_url=http://127.0.0.1:8099"
                                                                  : "base_url=http://127.0.0.1:8099/v1");
    if (is_program()) options.push_back("program=" + program().string());
    Command command = opsmith_command(run_arguments("ws", GetParam().backend, options),
                                      {{"OPENAI_API_KEY", dummy_key}, {"ANTHROPIC_API_KEY", dummy_key}});
    command.argv.insert(command.argv.begin(),
                        {"unshare", "--map-root-user", "--net", "/usr/bin/python3",
                         source_path("tests/agent/mock_model.py"), path("script.json"), path("requests")});
    const RunResult result = run_command(command);
    return {result.status.code, result.out, result.err};
  }
};

TEST_P(ModelRun, TheSameEditsGiveTheSameVerdicts) {
  const auto writes = [](const char* factor) {
    return Json{{"write", "kernel/kernel.cpp"}, {"content", doubling_kernel(factor)}};
  };
  Json steps = Json::array({{{"status", 429}, {"retry_after", 0}}, writes("1")});
  if (is_program()) {
    steps.push_back(
        {{"shell", "env; echo XYZZY | tr A-Z a-z | tee AGENTS.md CLAUDE.md kernel/AGENTS.md > kernel/CLAUDE.md"}});
  }
  steps.push_back({{"say", "Wrote it."}});
  if (GetParam().read_tool != nullptr)
    steps.push_back({{"tool", GetParam().read_tool}, {"arguments", GetParam().read_arguments}});
  steps.insert(steps.end(), {writes("2"), {{"check", true}}, {{"say", "Mended it."}}});

  const CliResult result = run_against(steps);
  ASSERT_EQ(result.exit, 0) << result;
  ASSERT_EQ(run_script("script").exit, 0);
  EXPECT_EQ(verdicts("ws"), verdicts("script"));
  EXPECT_EQ(result.json()["spent"]["spawns"], 2);
  EXPECT_EQ(result.json()["spent"]["output_tokens"], 50 * (steps.size() - 1));

  const Json last = model_requests(path("requests")).back();
  EXPECT_THAT(dump_json(last["headers"]), HasSubstr(dummy_key));
  const std::string conversation = dump_json(last["body"]);
  EXPECT_NE(conversation.find("Wrote it."), std::string::npos) << "the second brief tells of the first attempt";
  EXPECT_NE(conversation.find("PASS: twice on cpu"), std::string::npos) << "the check's verdict reaches the model";
  EXPECT_EQ(conversation.find("xyzzy"), std::string::npos) << "planted instructions";
  EXPECT_EQ((everything_in(path("ws")) + result.out + result.err).find(dummy_key), std::string::npos);
}

TEST_P(ModelRun, ABadKeyEndsTheRunAtOnce) {
  const CliResult result = run_against(Json::array({{{"status", 401}}}));
  EXPECT_EQ(result.exit, 3) << result;
  EXPECT_THAT(result.out + result.err, HasSubstr("cannot work as it is set up"));
  EXPECT_LE(model_requests(path("requests")).size(), 4);
}

INSTANTIATE_TEST_SUITE_P(Clients, ModelRun,
                         ::testing::Values(ModelClient{"chat", "http", "api=openai"},
                                           ModelClient{"messages", "http", "api=anthropic"},
                                           ModelClient{"claude", "claude", "timeout=300", "Read",
                                                       R"({"file_path": "/task/kernel/kernel.cpp"})"},
                                           ModelClient{"codex", "codex", "effort=high"},
                                           ModelClient{"opencode", "opencode", "timeout=300", "read",
                                                       R"({"filePath": "/task/kernel/kernel.cpp"})"}),
                         [](const auto& test) { return std::string(test.param.name); });

}  // namespace
}  // namespace opsmith::test
