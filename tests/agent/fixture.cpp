#include "fixture.h"

#include <cstdlib>

#include "util/base/interrupt.h"
#include "util/data/json.h"

namespace opsmith::test {
namespace {

void replace_environment(const Environment& environment) {
  clearenv();
  for (const auto& [name, value] : environment) setenv(name.c_str(), value.c_str(), 1);
}

}  // namespace

AgentTest::AgentTest() : saved_(inherited_environment()) {
  Environment ours{{"PATH", "/usr/bin:/bin"}, {"HOME", path("home")}, {"OPSMITH_CACHE", path("cache")}};
  if (saved_.contains("OPSMITH_TEST_CACHE")) ours["OPSMITH_TEST_CACHE"] = saved_["OPSMITH_TEST_CACHE"];
  replace_environment(ours);
  write_tree(path("ops/rmsnorm"), load_operator(source_path("examples/rmsnorm")).files);
}

AgentTest::~AgentTest() { replace_environment(saved_); }

TurnRequest AgentTest::request(const std::string& backend, const BackendOptions& options) {
  const int attempt = ++attempts_;
  const auto check = [this](const FileTree& kernel) {
    ++checks_;
    const bool good = kernel.at("kernel.cpp").starts_with("good");
    return Verification{.op = "rmsnorm", .target = "cpu", .status = good ? Status::pass : Status::fail};
  };
  return {.agent = choose_agent(backend, options),
          .facts = {.op = load_operator(path("ops/rmsnorm")), .mode = "port", .role = "worker", .attempt = attempt},
          .brief = "Do it; $(touch /tmp/x) stays text.\n",
          .kernel = {{"kernel.cpp", "start"}},
          .folder = path("ws/attempts/" + std::to_string(attempt)),
          .recording = path("ws/recording"),
          .hidden = {path("ws")},
          .check = check};
}

TurnRequest AgentTest::script(const std::string& body, BackendOptions options) {
  options["run"] = write("bin/agent" + std::to_string(attempts_ + 1), "#!/bin/bash\n" + body + "\n");
  return request("command", options);
}

std::string AgentTest::unavailable(const TurnRequest& request) {
  try {
    ADD_FAILURE() << "the turn ended with: " << take_turn(request).envelope.text;
  } catch (const BackendUnavailable& error) {
    return error.what();
  }
  return "";
}

std::string AgentTest::everything_in(const fs::path& folder) {
  std::string text;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) text += entry.path().string() + '\n' + read_file(entry);
  }
  return text;
}

CheckKernel behind_a_queue(CheckKernel check, double seconds) {
  return [check = std::move(check), seconds](const FileTree& kernel) {
    interruptible_sleep(seconds);
    return check(kernel);
  };
}

Json model_requests(const fs::path& log) {
  Json requests = Json::array();
  for (const auto& line : split(read_file(log), '\n')) requests.push_back(parse_json(line, log));
  return requests;
}

}  // namespace opsmith::test
