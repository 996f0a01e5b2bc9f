#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "plugin/backend.h"
#include "util/data/json.h"

namespace opsmith::http {

struct ToolSpec {
  std::string name;
  std::string description;
  Json parameters;
};

struct ToolCall {
  std::string id;
  std::string name;
  Json arguments;  ///< no object if the model's text was not one
};

struct ToolResult {
  std::string id;
  std::string text;
  bool is_error = false;
};

/// One answer of the model.
struct Reply {
  Json message;  ///< as the API wants it back, with any reasoning
  std::string text;
  std::vector<ToolCall> calls;
  Usage usage;
  bool complete = false;  ///< the stream reached its end
  bool cut_off = false;   ///< by the limit on tokens
  std::string error;      ///< sent inside the stream
};

/// A reply and what its tools gave. It is kept or dropped whole, as an API refuses a call without its result.
struct Step {
  Json message;
  std::vector<ToolResult> results;
};

struct Conversation {
  std::string system;
  std::string task;
  std::vector<ToolSpec> tools;
  std::vector<Step> steps;
};

/// Builds a Reply from the events of one stream. An event of an unexpected shape throws Json::exception.
class ReplyBuilder {
 public:
  virtual ~ReplyBuilder() = default;
  virtual void add(const Json& event) = 0;
  virtual Reply finish() = 0;
};

/// What differs between the two APIs.
struct Dialect {
  const char* default_url;
  const char* default_key_variable;
  std::string (*path)(const std::string& base);
  std::map<std::string, std::string> (*headers)(const std::string& key);
  /// The request, without the model and the options that both share.
  Json (*body)(const Conversation& conversation);
  std::unique_ptr<ReplyBuilder> (*reader)();
};

Dialect chat_dialect();
Dialect messages_dialect();

/// Servers send null as freely as they leave a key out.
inline const Json& field(const Json& object, const char* key) {
  static const Json nothing;
  return object.contains(key) ? object[key] : nothing;
}

inline std::string text_field(const Json& object, const char* key) {
  return field(object, key).is_string() ? object[key].get<std::string>() : "";
}

inline int64_t count_field(const Json& object, const char* key) {
  return field(object, key).is_number_unsigned() ? object[key].get<uint32_t>() : 0;
}

/// Null if `text` is not JSON.
inline Json parse_or_null(std::string_view text) {
  try {
    return parse_json(text, "reply");
  } catch (const InputError&) {
    return {};
  }
}

inline Json parse_arguments(const std::string& text) {
  return trim(text).empty() ? Json::object() : parse_or_null(text);
}

}  // namespace opsmith::http
