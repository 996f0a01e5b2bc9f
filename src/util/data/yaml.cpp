#include "util/data/yaml.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <set>

#include "util/data/document.h"
#include "util/data/json_builder.h"
#include "util/data/yaml_tree.h"

namespace opsmith {
namespace {

/// 0x400 and 65_536.
std::optional<int64_t> parse_decorated_integer(std::string text) {
  if (text.empty() || std::isdigit(static_cast<unsigned char>(text[0])) == 0) return std::nullopt;
  std::erase(text, '_');
  if (!text.starts_with("0x")) return parse_integer(text);
  int64_t value = 0;
  const auto [end, error] = std::from_chars(text.data() + 2, text.data() + text.size(), value, 16);
  return error == std::errc{} && end == text.data() + text.size() && value >= 0 ? std::optional(value) : std::nullopt;
}

class YamlConverter {
 public:
  YamlConverter(const std::string& origin, ParsedYaml& parsed) : origin_(origin), parsed_(parsed) {}

  Json convert(const YamlNode& node, const std::string& pointer, int depth) {
    count(node, pointer, depth);
    if (node.is_scalar()) return convert_scalar(node, pointer);
    if (node.kind == YamlNode::Kind::map) {
      JsonMembers members;
      add_members(node, members, pointer, depth, {});
      return members.take_object();
    }
    Json list = Json::array();
    for (const auto& item : node.children) {
      const std::string child = child_pointer(pointer, std::to_string(list.size()));
      parsed_.lines[child] = item->line;
      list.push_back(convert(*item, child, depth + 1));
    }
    return list;
  }

 private:
  /// The keys of each map that is merging, which win over those that it merges.
  using OuterKeys = std::vector<const std::set<std::string>*>;

  [[noreturn]] void fail(const YamlNode& node, const std::string& cause) const {
    throw InputError({origin_, node.line}, cause);
  }

  /// Size and depth are bounded again here, as expanding aliases can make a small file into a huge value.
  void count(const YamlNode& node, const std::string& pointer, int depth, size_t values = 1) {
    if (depth > Document::max_depth)
      fail(node, fmt::format("nested deeper than the limit of {} levels", Document::max_depth));
    bytes_ += pointer.size() + node.text.size();
    values_ += values;
    if (values_ > Document::max_values || bytes_ > 8 * Document::max_bytes) {
      fail(node, fmt::format("expands past the limit of {} values or {} MiB", Document::max_values,
                             Document::max_bytes >> 17U));
    }
  }

  Json convert_scalar(const YamlNode& node, const std::string& pointer) {
    if (node.is_null()) return nullptr;
    if (node.kind == YamlNode::Kind::quoted) return node.text;
    Json value = typed_scalar(node.text);
    if (!value.is_string() && value.dump() != node.text) parsed_.spellings[pointer] = node.text;
    return value;
  }

  static bool is_merge(const YamlNode& key) { return key.kind == YamlNode::Kind::plain && key.text == "<<"; }

  std::set<std::string> own_keys(const YamlNode& map) {
    constexpr size_t max_keys = 4096;
    if (map.children.size() > 2 * max_keys) fail(map, fmt::format("has more than the limit of {} keys", max_keys));
    std::set<std::string> keys;
    for (size_t i = 0; i < map.children.size(); i += 2) {
      const YamlNode& key = *map.children[i];
      if (!key.is_scalar()) fail(key, "a key must be a single word; quote text that holds ': '");
      count(key, "", 0, 0);
      if (!is_merge(key) && !keys.insert(key.text).second)
        fail(key, fmt::format("the key '{}' is given twice", head(key.text, 80)));
    }
    return keys;
  }

  void add_members(const YamlNode& map, JsonMembers& members, const std::string& pointer, int depth, OuterKeys outer) {
    const std::set<std::string> own = own_keys(map);
    outer.push_back(&own);
    for (size_t i = 0; i < map.children.size(); i += 2) {
      const YamlNode& key = *map.children[i];
      const YamlNode& value = *map.children[i + 1];
      const auto overrides = [&](const auto* keys) { return keys != &own && keys->contains(key.text); };
      if (is_merge(key)) {
        merge(value, members, pointer, depth + 1, outer);
      } else if (members.find(key.text) != nullptr || std::ranges::any_of(outer, overrides)) {
        count(key, "", depth);
      } else {
        const std::string child = child_pointer(pointer, key.text);
        parsed_.lines[child] = key.line;
        members.add(key.text, convert(value, child, depth + 1));
      }
    }
  }

  void merge(const YamlNode& from, JsonMembers& members, const std::string& pointer, int depth,
             const OuterKeys& outer) {
    count(from, "", depth);
    if (from.is_scalar()) fail(from, "'<<' merges keys and values, or a list of them");
    if (from.kind == YamlNode::Kind::map) return add_members(from, members, pointer, depth, outer);
    for (const auto& part : from.children) merge(*part, members, pointer, depth + 1, outer);
  }

  const std::string& origin_;
  ParsedYaml& parsed_;
  size_t values_ = 0;
  size_t bytes_ = 0;
};

}  // namespace

Json typed_scalar(const std::string& text) {
  const std::string word = lowercase(text);
  if (word == "true" || word == "false") return word == "true";
  if (const auto whole = parse_integer(text)) return *whole;
  if (const auto number = parse_number(text)) return *number;
  if (const auto whole = parse_decorated_integer(word)) return *whole;
  return text;
}

Json unquoted(const Json& value) { return value.is_string() ? typed_scalar(value.get<std::string>()) : value; }

std::string child_pointer(const std::string& parent, const std::string& key) {
  return parent + "/" + replace_all(replace_all(key, "~", "~0"), "/", "~1");
}

ParsedYaml parse_yaml(const std::string& text, const std::string& origin) {
  ParsedYaml parsed;
  parsed.root = YamlConverter(origin, parsed).convert(*read_yaml_tree(text, origin), "", 0);
  return parsed;
}

}  // namespace opsmith
