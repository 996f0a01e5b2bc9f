#include "util/yaml_tree.h"

#include <fmt/core.h>
#include <yaml.h>

#include <algorithm>
#include <map>

#include "util/document.h"

namespace opsmith {
namespace {

using SharedYamlNode = std::shared_ptr<const YamlNode>;

std::string yaml_text(const yaml_char_t* text) { return text != nullptr ? reinterpret_cast<const char*>(text) : ""; }

/// The faulty line with a caret, and the likely cause where the library's words do not tell it.
std::string point_at(const std::string& text, const yaml_mark_t& mark) {
  size_t start = 0;
  for (size_t skipped = 0; skipped < mark.line && start < text.size(); ++skipped)
    start = std::min(text.find('\n', start), text.size() - 1) + 1;
  const std::string line = text.substr(start, text.find('\n', start) - start);
  if (line.size() >= 200 || trim(printable(line)).empty())
    return mark.column == 0 && line.starts_with('\t') ? "\n  this line has a tab" : "";
  std::string shown = fmt::format("\n  {}\n  {:>{}}", printable(line), '^', std::min(mark.column, line.size()) + 1);
  if (line.find('\t') != std::string::npos) shown += "\n  YAML is indented with spaces, and this line has a tab";
  if (line.find("\uFF1A") != std::string::npos) shown += "\n  this line has a full-width colon, and YAML needs ':'";
  return shown;
}

class YamlReader {
 public:
  YamlReader(const std::string& text, const std::string& origin) : text_(text), origin_(origin) {
    yaml_parser_initialize(&parser_);
    yaml_parser_set_input_string(&parser_, reinterpret_cast<const yaml_char_t*>(text.data()), text.size());
  }
  YamlReader(const YamlReader&) = delete;
  YamlReader& operator=(const YamlReader&) = delete;
  ~YamlReader() {
    yaml_event_delete(&event_);
    yaml_parser_delete(&parser_);
  }

  SharedYamlNode read() {
    SharedYamlNode root;
    while (advance() != YAML_STREAM_END_EVENT) {
      if (event_.type != YAML_DOCUMENT_START_EVENT) continue;
      advance();
      const SharedYamlNode document = read_node(0);
      if (document->is_null()) continue;
      if (root) throw InputError({origin_, document->line}, "a second YAML document starts here");
      root = document;
    }
    if (!root) throw InputError({origin_, 1}, "is empty");
    return root;
  }

 private:
  static int line_of(const yaml_mark_t& mark) { return static_cast<int>(mark.line) + 1; }

  [[noreturn]] void fail(const std::string& cause) const {
    throw InputError({origin_, line_of(event_.start_mark)}, cause);
  }

  [[noreturn]] void fail_on_syntax() const {
    if (parser_.error == YAML_MEMORY_ERROR) throw std::bad_alloc();
    if (parser_.error == YAML_READER_ERROR) {
      const auto before = std::string_view(text_).substr(0, parser_.problem_offset);
      throw InputError({origin_, 1 + static_cast<int>(std::ranges::count(before, '\n'))},
                       fmt::format("not valid YAML: {}; save the file as UTF-8 text", parser_.problem));
    }
    // A quote, a bracket or a key that never ends is noticed only later, and its start is the place to look.
    const std::string context = parser_.context != nullptr ? parser_.context : "";
    const std::string problem = parser_.problem;
    const bool unclosed = matches_any({"*end of stream", "*document indicator", "*expected ':'"}, problem);
    const yaml_mark_t& mark = unclosed ? parser_.context_mark : parser_.problem_mark;
    std::string cause = "not valid YAML: " + problem;
    if (!context.empty()) cause += fmt::format(" ({} from line {})", context, line_of(parser_.context_mark));
    throw InputError({origin_, line_of(mark)}, cause + point_at(text_, mark));
  }

  yaml_event_type_t advance() {
    yaml_event_delete(&event_);
    if (yaml_parser_parse(&parser_, &event_) == 0) fail_on_syntax();
    return event_.type;
  }

  SharedYamlNode aliased() const {
    const std::string name = yaml_text(event_.data.alias.anchor);
    if (!anchors_.contains(name)) fail(unknown_name("anchor", name, keys_of(anchors_)));
    if (!anchors_.at(name)) fail(fmt::format("the alias '*{}' refers to itself", head(name, 80)));
    return anchors_.at(name);
  }

  SharedYamlNode read_node(int depth) {
    if (depth > Document::max_depth)
      fail(fmt::format("nested deeper than the limit of {} levels", Document::max_depth));
    // Keys are nodes too.
    if (++nodes_ > 2 * Document::max_values)
      fail(fmt::format("holds more than the limit of {} values", Document::max_values));
    if (event_.type == YAML_ALIAS_EVENT) return aliased();
    const auto node = std::make_shared<YamlNode>(YamlNode{.line = line_of(event_.start_mark)});
    const std::string anchor = event_.type == YAML_SCALAR_EVENT ? read_scalar(*node) : read_collection(*node, depth);
    if (!anchor.empty()) anchors_[anchor] = node;
    return node;
  }

  /// This and the next return the node's anchor.
  std::string read_scalar(YamlNode& node) const {
    const auto& scalar = event_.data.scalar;
    const std::string tag = yaml_text(scalar.tag);
    const bool typed = tag.empty() ? scalar.style == YAML_PLAIN_SCALAR_STYLE
                                   : matches_any({"tag:yaml.org,2002:@(int|float|bool|null)"}, tag);
    // Or `when: !done` would lose its condition.
    if (!typed && !tag.empty() && tag != YAML_STR_TAG)
      fail(fmt::format("YAML reads '{}' as a tag; quote a value that starts with '!'", head(tag, 80)));
    node.kind = typed ? YamlNode::Kind::plain : YamlNode::Kind::quoted;
    node.text.assign(reinterpret_cast<const char*>(scalar.value), scalar.length);
    return yaml_text(scalar.anchor);
  }

  std::string read_collection(YamlNode& node, int depth) {
    const bool is_map = event_.type == YAML_MAPPING_START_EVENT;
    node.kind = is_map ? YamlNode::Kind::map : YamlNode::Kind::list;
    std::string anchor = yaml_text(is_map ? event_.data.mapping_start.anchor : event_.data.sequence_start.anchor);
    if (!anchor.empty()) anchors_[anchor] = nullptr;
    while (advance() != (is_map ? YAML_MAPPING_END_EVENT : YAML_SEQUENCE_END_EVENT))
      node.children.push_back(read_node(depth + 1));
    return anchor;
  }

  const std::string& text_;
  const std::string& origin_;
  yaml_parser_t parser_{};
  yaml_event_t event_{};
  std::map<std::string, SharedYamlNode> anchors_;  ///< null while the anchor's node is still being read
  size_t nodes_ = 0;
};

}  // namespace

bool YamlNode::is_null() const {
  return kind == Kind::plain && (text.empty() || text == "~" || text == "null" || text == "Null" || text == "NULL");
}

std::shared_ptr<const YamlNode> read_yaml_tree(const std::string& text, const std::string& origin) {
  return YamlReader(text, origin).read();
}

}  // namespace opsmith
