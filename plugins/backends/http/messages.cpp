// Anthropic's Messages API.

#include "dialect.h"

namespace opsmith::http {
namespace {

class MessagesReplyBuilder : public ReplyBuilder {
 public:
  void add(const Json& event) override {
    const std::string type = text_field(event, "type");
    if (type == "message_start") add_usage(field(field(event, "message"), "usage"));
    if (type == "content_block_start") blocks_[count_field(event, "index")].json = event.at("content_block");
    if (type == "content_block_delta") add_delta(blocks_[count_field(event, "index")], event.at("delta"));
    if (type == "message_delta") {
      add_usage(field(event, "usage"));
      reply_.cut_off = text_field(field(event, "delta"), "stop_reason") == "max_tokens";
    }
    if (type == "message_stop") reply_.complete = true;
    if (type == "error") reply_.error = dump_json(field(event, "error"));
  }

  Reply finish() override {
    reply_.message = {{"role", "assistant"}, {"content", Json::array()}};
    for (auto& [index, block] : blocks_) {
      Json& json = block.json;
      const std::string type = text_field(json, "type");
      if (type == "tool_use") {
        const Json arguments = parse_arguments(block.arguments);
        reply_.calls.push_back({text_field(json, "id"), text_field(json, "name"), arguments});
        json["input"] = arguments.is_object() ? arguments : Json::object();
      }
      reply_.text += text_field(json, "text");
      // The API's replies may hold empty text blocks, but it refuses a request that sends one back.
      if (type != "text" || !trim(text_field(json, "text")).empty()) reply_.message["content"].push_back(json);
    }
    return reply_;
  }

 private:
  struct Block {
    Json json;
    std::string arguments;
  };

  static void add_delta(Block& block, const Json& delta) {
    block.arguments += text_field(delta, "partial_json");
    for (const char* key : {"text", "thinking", "signature"}) {
      if (!delta.contains(key)) continue;
      if (!block.json.contains(key)) block.json[key] = "";
      block.json[key].get_ref<std::string&>() += text_field(delta, key);
    }
  }

  /// Each report is a total so far, and may leave counts out.
  void add_usage(const Json& usage) {
    Usage& total = reply_.usage;
    const int64_t cached = count_field(usage, "cache_read_input_tokens");
    const int64_t input =
        count_field(usage, "input_tokens") + count_field(usage, "cache_creation_input_tokens") + cached;
    total.input_tokens = std::max(total.input_tokens, input);
    total.cached_tokens = std::max(total.cached_tokens, cached);
    total.output_tokens = std::max(total.output_tokens, count_field(usage, "output_tokens"));
  }

  Reply reply_;
  std::map<int64_t, Block> blocks_;
};

Json messages_body(const Conversation& conversation) {
  const Json cache{{"type", "ephemeral"}};
  Json body{{"max_tokens", 16384}, {"system", conversation.system}};
  for (const ToolSpec& tool : conversation.tools) {
    body["tools"].push_back(
        {{"name", tool.name}, {"description", tool.description}, {"input_schema", tool.parameters}});
  }
  // Two cache points: the brief, which outlasts any trimming, and the newest result.
  const Json task{{"type", "text"}, {"text", conversation.task}, {"cache_control", cache}};
  Json& messages = body["messages"];
  messages.push_back({{"role", "user"}, {"content", Json::array({task})}});
  for (const Step& step : conversation.steps) {
    Json results;
    for (const ToolResult& result : step.results) {
      results.push_back({{"type", "tool_result"},
                         {"tool_use_id", result.id},
                         {"content", result.text},
                         {"is_error", result.is_error}});
    }
    messages.push_back(step.message);
    messages.push_back({{"role", "user"}, {"content", results}});
  }
  messages.back()["content"].back()["cache_control"] = cache;
  return body;
}

std::map<std::string, std::string> messages_headers(const std::string& key) {
  std::map<std::string, std::string> headers{{"anthropic-version", "2023-06-01"}};
  if (!key.empty()) headers["x-api-key"] = key;
  return headers;
}

}  // namespace

Dialect messages_dialect() {
  return {.default_url = "https://api.anthropic.com",
          .default_key_variable = "ANTHROPIC_API_KEY",
          .path = [](const std::string& base) { return base + (base.ends_with("/v1") ? "" : "/v1") + "/messages"; },
          .headers = messages_headers,
          .body = messages_body,
          .reader = []() -> std::unique_ptr<ReplyBuilder> { return std::make_unique<MessagesReplyBuilder>(); }};
}

}  // namespace opsmith::http
