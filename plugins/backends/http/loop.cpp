#include <fmt/core.h>

#include <algorithm>

#include "agent/support/options.h"
#include "agent/support/retry.h"
#include "agent/support/secrets.h"
#include "agent/support/transcript.h"
#include "client.h"
#include "plugin/plugin.h"
#include "tools.h"
#include "util/base/interrupt.h"

namespace opsmith::http {
namespace {

using Outcome = Envelope::Outcome;

constexpr double bytes_a_token = 3;  // code is denser than prose
constexpr double longest_wait_in_turn = 180;

constexpr const char* system_prompt =
    "You write compute kernels, alone and unattended. You work through the tools, with paths relative to your "
    "folder. There is no shell: the `check` tool is `opsmith check`. Start by reading the files that the brief names. "
    "A reply without a tool call ends your turn, and only what is in kernel/ by then counts.";

constexpr const char* trimmed_notice =
    "\n\n(Your earliest steps were dropped to save room. Read kernel/ again to see where you stand.)";

class AgentLoop {
 public:
  explicit AgentLoop(const Turn& turn)
      : turn_(turn),
        endpoint_(turn.options),
        watchdog_(turn),
        transcript_(turn.stream, turn.secrets),
        conversation_{system_prompt, turn.brief, tool_specs(), {}},
        max_bytes_(bytes_a_token * number_option(turn.options, "context_tokens").value_or(0)) {}

  Envelope run() {
    Envelope envelope = converse();
    envelope.usage = usage_;
    return envelope;
  }

 private:
  Envelope converse() {
    for (int step = 0; step < number_option(turn_.options, "max_steps"); ++step) {
      const Answer answer = ask_until_answered();
      if (answer.failure) return *answer.failure;
      const Reply& reply = answer.reply;
      log({{"type", "reply"}, {"text", reply.text}, {"usage", reply.usage}});
      if (reply.calls.empty() && reply.cut_off) return {Outcome::failed, "the reply was cut off; raise -B max_tokens"};
      if (reply.calls.empty()) return {Outcome::finished, reply.text};
      if (const auto limit = use_tools(reply)) return {Outcome::timed_out, *limit};
      if (turn_.dollars_left && usage_.dollars >= *turn_.dollars_left) {
        return {Outcome::timed_out, "stopped at the end of the budget in dollars"};
      }
    }
    return {Outcome::timed_out, "stopped after " + turn_.options.at("max_steps") + " requests (-B max_steps)"};
  }

  /// Returns the limit that was reached meanwhile, if any.
  std::optional<std::string> use_tools(const Reply& reply) {
    Step& step = conversation_.steps.emplace_back(Step{reply.message, {}});
    for (const ToolCall& call : reply.calls) {
      const ToolResult& result = step.results.emplace_back(run_tool(turn_, call));
      log({{"type", "tool"}, {"name", call.name}, {"arguments", call.arguments}, {"result", result.text}});
      watchdog_.heard();
      if (auto limit = watchdog_.overdue()) return limit;
    }
    return std::nullopt;
  }

  /// Short outages are waited out here, to keep the conversation. The engine handles the rest.
  Answer ask_until_answered() {
    for (int failures = 1;; ++failures) {
      const std::string body = bounded_body();
      Answer answer = ask_model(endpoint_, body, watchdog_);
      usage_ += priced(answer.reply.usage, turn_.options);
      turn_.note_usage(usage_);
      if (!answer.failure) return answer;
      Envelope& failure = *answer.failure;
      log({{"type", "error"}, {"text", failure.text}});
      if (conversation_.steps.empty()) {
        // There is no conversation to keep, so the engine may try the whole turn again. A service that never spoke
        // is down, and a first request that is too long cannot be shortened.
        const bool silent = answer.reply.text.empty() && answer.reply.calls.empty();
        if (failure.outcome == Outcome::timed_out && silent) failure.outcome = Outcome::unavailable;
        if (failure.outcome == Outcome::failed) failure.outcome = Outcome::rejected;
        return answer;
      }
      const bool was_too_long = failure.outcome == Outcome::failed;
      if (was_too_long && conversation_.steps.size() > 1) {
        max_bytes_ = std::min(max_bytes_, static_cast<double>(body.size() - 1));
      } else if (!wait_out(failure, failures)) {
        return answer;
      }
    }
  }

  bool wait_out(const Envelope& failure, int failures) {
    const double wait = retry_wait(failure, failures, turn_.options);
    if (failure.outcome != Outcome::unavailable || failures > number_option(turn_.options, "retries") ||
        wait > std::min(longest_wait_in_turn, watchdog_.seconds_left())) {
      return false;
    }
    interruptible_sleep(wait);
    watchdog_.excuse(wait);
    return true;
  }

  /// Drops the older half at once, not a step at a time, because each cut voids the server's cache.
  std::string bounded_body() {
    std::vector<Step>& steps = conversation_.steps;
    std::string text = body();
    while (static_cast<double>(text.size()) > max_bytes_ && steps.size() > 1) {
      steps.erase(steps.begin(), steps.begin() + static_cast<ptrdiff_t>(steps.size() / 2));
      conversation_.task = turn_.brief + trimmed_notice;
      text = body();
    }
    return text;
  }

  std::string body() const {
    Json body = endpoint_.dialect.body(conversation_);
    body["model"] = turn_.options.at("model");
    body["stream"] = true;
    if (const auto tokens = parse_integer(turn_.options.at("max_tokens"))) body["max_tokens"] = *tokens;
    if (const auto temperature = number_option(turn_.options, "temperature")) body["temperature"] = *temperature;
    return dump_json(body);
  }

  void log(const Json& event) { transcript_.add_line(dump_json(event)); }

  const Turn& turn_;
  Endpoint endpoint_;
  Watchdog watchdog_;
  Transcript transcript_;
  Conversation conversation_;
  double max_bytes_;
  Usage usage_;
};

class HttpBackend : public Backend {
 public:
  Envelope run(const Turn& turn) const override { return AgentLoop(turn).run(); }

  void require_ready(const BackendOptions& options) const override {
    const Endpoint endpoint(options);
    if (!endpoint.key.empty() || (!options.at("base_url").empty() && options.at("key_env").empty())) return;
    // The option's value is not shown, in case it is the key itself.
    throw SurroundingsError(
        options.at("key_env").empty()
            ? fmt::format("set {}, or give -B base_url for a server that needs no key", endpoint.key_variable)
            : "the variable that -B key_env names is not set");
  }

  Strings secrets(const BackendOptions& options) const override {
    const Endpoint endpoint(options);
    return secrets_in({{"key", endpoint.key}, {"password", endpoint.proxy ? endpoint.proxy->password : ""}}, {});
  }
};

}  // namespace
}  // namespace opsmith::http

void opsmith_plugin_v1(const opsmith::Plugin& /*plugin*/, opsmith::Contributions& out) {
  out.backend = std::make_unique<opsmith::http::HttpBackend>();
}
