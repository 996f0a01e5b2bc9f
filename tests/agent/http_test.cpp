#include <unistd.h>

#include <array>
#include <cstdlib>
#include <memory>

#include "fixture.h"
#include "util/data/json.h"

namespace opsmith::test {
namespace {

class Http : public AgentTest, public ::testing::WithParamInterface<const char*> {
 protected:
  Http() {
    setenv("OPENAI_API_KEY", dummy_key, 1);
    setenv("ANTHROPIC_API_KEY", dummy_key, 1);
  }

  /// Starts the mock, and returns its host and port.
  std::string serve(const std::string& steps, Json script = Json::object()) {
    script["steps"] = parse_json("[" + steps + "]", "steps");
    write_json(path("script.json"), script);
    write("requests", "");
    Pipe out;
    server_ = std::make_unique<Process>(Command{
        .argv = {"/usr/bin/python3", source_path("tests/agent/mock_model.py"), path("script.json"), path("requests")},
        .fds = {{1, out.write_end.get()}}});
    out.write_end.close();
    std::array<char, 16> port{};
    EXPECT_GT(read(out.read_end.get(), port.data(), port.size() - 1), 0);
    return "localhost:" + std::string(trim(port.data()));
  }

  TurnRequest at(const std::string& url, BackendOptions options = {}) {
    options.insert({{"api", GetParam()}, {"model", "m"}, {"base_url", url}, {"retry_delay", "0.01"}});
    return request("http", options);
  }
  TurnRequest scripted(const std::string& steps, const BackendOptions& options = {}) {
    return at("http://" + serve(steps) + "/v1", options);
  }
  Json requests() const { return model_requests(path("requests")); }
  std::string last_message(size_t request) const {
    return dump_json(requests().at(request)["body"]["messages"].back());
  }
  static bool anthropic() { return GetParam() == std::string("anthropic"); }

  static std::string call(const std::string& tool, const std::string& arguments) {
    return dump_json({{"tool", tool}, {"arguments", arguments}}) + ",";
  }

 private:
  std::unique_ptr<Process> server_;
};

constexpr const char* writes_good = R"({"write": "kernel/kernel.cpp", "content": "good"},)";
constexpr const char* says_done = R"({"say": "Done."})";

TEST_P(Http, ReadsEditsChecksAndCounts) {
  const TurnResult result =
      take_turn(scripted(call("list", "") + call("read", R"({"path": "op.h"})") + R"({"check": true},)" +
                             call("edit", R"({"path": "kernel/kernel.cpp", "old": "start", "new": "good"})") +
                             R"({"check": true},)" + says_done,
                         {{"price_input", "10"}, {"price_cached", "1"}, {"price_output", "100"}}));
  EXPECT_EQ(result.kernel, (FileTree{{"kernel.cpp", "good"}}));
  EXPECT_EQ(result.envelope.text, "Done.");
  EXPECT_THAT(last_message(1), HasSubstr("reference.cpp"));
  EXPECT_THAT(last_message(2), HasSubstr("struct Args"));
  EXPECT_THAT(last_message(3), HasSubstr("FAIL"));
  EXPECT_THAT(last_message(5), HasSubstr("PASS"));
  EXPECT_EQ(result.envelope.usage.input_tokens, 6000);
  EXPECT_EQ(result.envelope.usage.cached_tokens, 1800);
  EXPECT_NEAR(result.envelope.usage.dollars, 6 * (7000 + 300 + 5000) / 1e6, 1e-9);

  const Json last = requests().back();
  EXPECT_THAT(last["headers"].value(anthropic() ? "x-api-key" : "authorization", ""), HasSubstr(dummy_key));
  EXPECT_THAT(dump_json(last["body"]), HasSubstr(anthropic() ? R"("signature":"signed")" : "reasoning_content"));
  EXPECT_EQ(last_message(5).contains("cache_control"), anthropic());
}

TEST_P(Http, BadCallsAreAnsweredAndChangeNothing) {
  write("ws/journal", "private");
  const std::vector<Strings> calls{
      {"read", R"({"path": "../../../journal"})", "stay inside"},
      {"read", dump_json({{"path", path("ws/journal")}}), "stay inside"},
      {"write", R"({"path": "kernel/../op.yaml", "content": "x"})", "only files under"},
      {"write", R"({"path": "handoff.json", "content": "{\"status\": 1}"})", "status"},
      {"write", R"({"path": "kernel/a", "cont)", "not a JSON object"},
      {"write", R"({"path": 3})", "as a string"},
      {"edit", R"({"path": "kernel/kernel.cpp", "old": "t", "new": ""})", "more than once"},
      {"bash", "{}", "unknown tool"}};
  std::string steps;
  for (const Strings& bad : calls) steps += call(bad[0], bad[1]);
  EXPECT_EQ(take_turn(scripted(steps + says_done)).kernel, (FileTree{{"kernel.cpp", "start"}}));
  for (size_t i = 0; i < calls.size(); ++i) EXPECT_THAT(last_message(i + 1), HasSubstr(calls[i][2]));
}

TEST_P(Http, OutagesKeepTheConversationAndHonourRetryAfter) {
  const TurnResult result =
      take_turn(scripted(std::string(R"({"status": 529},)") + writes_good +
                         R"({"status": 429, "retry_after": 0.3}, {"fault": "break"},)" + says_done));
  EXPECT_EQ(result.envelope.outcome, Outcome::finished);
  const Json seen = requests();
  ASSERT_EQ(seen.size(), 5);
  EXPECT_GE(seen[3]["time"].get<double>() - seen[2]["time"].get<double>(), 0.3);
  EXPECT_EQ(seen[4]["body"], seen[2]["body"]);
}

TEST_P(Http, ABadKeyFailsAtOnceAndIsNotShown) {
  const std::string message = unavailable(scripted(dump_json({{"status", 401}, {"message", dummy_key}})));
  EXPECT_THAT(message, HasSubstr("_API_KEY"));
  EXPECT_THAT(message + everything_in(path("ws")), Not(HasSubstr(dummy_key)));
  EXPECT_EQ(requests().size(), 1);
}

TEST_P(Http, AStallIsCutShortAndTheWorkIsKept) {
  const TurnResult result =
      take_turn(scripted(std::string(writes_good) + R"({"fault": "stall"})", {{"idle_timeout", "1"}}));
  EXPECT_EQ(result.envelope.outcome, Outcome::timed_out);
  EXPECT_EQ(result.kernel, (FileTree{{"kernel.cpp", "good"}}));
}

TEST_P(Http, AWaitForACheckIsNotCountedButIsBounded) {
  TurnRequest turn =
      scripted(std::string(R"({"check": true}, {"check": true},)") + says_done,
               {{"timeout", "3"}, {"idle_timeout", "3"}, {"progress_timeout", "3"}, {"max_check_time", "3"}});
  turn.check = behind_a_queue(turn.check, 3.5);
  EXPECT_EQ(take_turn(turn).envelope.text, "Done.");
  EXPECT_THAT(last_message(1), HasSubstr("FAIL"));
  EXPECT_THAT(last_message(2), HasSubstr("(-B max_check_time)"));
}

TEST_P(Http, ContextStepsAndDollarsAreBounded) {
  const std::string endless = dump_json({{"write", "kernel/a.h"}, {"content", std::string(1000, 'x')}});
  EXPECT_THAT(take_turn(scripted(endless, {{"context_tokens", "3000"}, {"max_steps", "20"}})).envelope.text,
              HasSubstr("max_steps"));
  for (const Json& seen : requests()) {
    EXPECT_LE(dump_json(seen["body"]).size(), 9000);
    EXPECT_THAT(dump_json(seen["body"]), HasSubstr("stays text"));
  }
  TurnRequest turn = scripted(endless, {{"price_output", "20000"}});
  turn.dollars_left = 2.5;
  EXPECT_DOUBLE_EQ(take_turn(turn).envelope.usage.dollars, 3);
}

TEST_P(Http, AServersSmallerContextIsLearned) {
  const std::string overflow = R"({"status": 400, "message": "The maximum context length is exceeded"},)";
  EXPECT_EQ(take_turn(scripted(call("read", R"({"path": "op.h"})") + writes_good + overflow + says_done)).envelope.text,
            "Done.");
  EXPECT_LT(requests()[3]["body"]["messages"].size(), requests()[2]["body"]["messages"].size());
}

TEST_P(Http, TlsIsVerified) {
  const fs::path pem = path("server.pem");
  ASSERT_TRUE(run_command({.argv = {"openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
                                    "-nodes", "-subj", "/CN=localhost", "-keyout", pem, "-out", pem}})
                  .ok());
  const std::string url = "https://" + serve(says_done, {{"certificate", pem}});
  EXPECT_THAT(unavailable(at(url)), HasSubstr("not trusted"));
  EXPECT_EQ(requests().size(), 0);
  EXPECT_EQ(take_turn(at(url, {{"ca_file", pem}})).envelope.text, "Done.");
}

TEST_P(Http, AProxyIsUsedAndNoKeyCrossesItInTheClear) {
  setenv("http_proxy", ("http://me:pass%40word@" + serve(says_done)).c_str(), 1);
  EXPECT_EQ(take_turn(at("http://model.invalid/v1")).envelope.text, "Done.");
  const Json headers = requests().at(0)["headers"];
  EXPECT_EQ(headers["host"], "model.invalid");
  EXPECT_EQ(headers["proxy-authorization"], "Basic bWU6cGFzc0B3b3Jk");
  EXPECT_THAT(dump_json(headers), Not(HasSubstr(dummy_key)));
}

INSTANTIATE_TEST_SUITE_P(Apis, Http, ::testing::Values("openai", "anthropic"),
                         [](const auto& test) { return std::string(test.param); });

}  // namespace
}  // namespace opsmith::test
