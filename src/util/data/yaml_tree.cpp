#include "util/data/yaml_tree.h"

#include <fmt/core.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/node/node.h>  // clang-tidy would take the parser's bare declaration of it for ours
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "util/data/document.h"
#include "util/data/json.h"

namespace opsmith {
namespace {

using SharedYamlNode = std::shared_ptr<const YamlNode>;

std::string line_at(const std::string& text, int number) {
  size_t start = 0;
  for (int skipped = 0; skipped < number && start < text.size(); ++skipped)
    start = std::min(text.find('\n', start), text.size() - 1) + 1;
  return text.substr(start, text.find('\n', start) - start);
}

/// The faulty line with a caret, and the likely cause where the library's words do not tell it.
std::string point_at(const std::string& text, const YAML::Mark& mark) {
  const std::string line = line_at(text, mark.line);
  if (line.size() >= 200 || trim(printable(line)).empty())
    return line.starts_with('\t') ? "\n  this line has a tab" : "";
  const size_t column = std::min(static_cast<size_t>(std::max(mark.column, 0)), line.size());
  std::string shown = fmt::format("\n  {}\n  {:>{}}", printable(line), '^', column + 1);
  if (line.contains('\t')) shown += "\n  YAML is indented with spaces, and this line has a tab";
  if (line.contains("\uFF1A")) shown += "\n  this line has a full-width colon, and YAML needs ':'";
  if (line.contains("\u00A0")) shown += "\n  this line has a no-break space, and YAML needs a plain one";
  return shown;
}

bool lacks_colon(const std::string& line) {
  return !trim(line).empty() && !matches_any({"[-#]*", "*:", "*:[[:space:]]*"}, std::string(trim(line)));
}

/// yaml-cpp accepts a quote that is never closed, if the file ends with a line break. Appending an empty comment, in
/// the file's own encoding, makes it report the error.
std::string with_last_comment(const std::string& text) {
  using namespace std::string_literals;
  if (text.starts_with("\xFF\xFE")) return text + "\n\0#\0"s;
  if (text.starts_with("\xFE\xFF")) return text + "\0\n\0#"s;
  return text + (text.ends_with('\n') ? "#" : "\n#");
}

/// Takes the library's events, since its own nodes have no limits and expand every alias.
class YamlReader : YAML::EventHandler {
 public:
  YamlReader(const std::string& text, const std::string& origin) : text_(text), origin_(origin) {}

  SharedYamlNode read() {
    require_few_marks();
    std::istringstream stream(with_last_comment(text_));
    try {
      for (YAML::Parser parser(stream); parser.HandleNextDocument(*this);) {
        anchors_.clear();
        names_.clear();
      }
    } catch (const YAML::Exception& error) {
      fail_on_syntax(error);
    }
    if (!root_) throw InputError({origin_, 1}, "is empty");
    return root_;
  }

 private:
  struct OpenNode {
    std::shared_ptr<YamlNode> node;
    YAML::anchor_t anchor;
  };

  [[noreturn]] void fail(const std::string& cause) const { throw InputError({origin_, last_.line + 1}, cause); }

  /// Bounds the text before it is parsed. Inside brackets yaml-cpp may buffer any number of tokens before it gives one
  /// event, so counting events alone would not bound its memory.
  void require_few_marks() const {
    const auto marks = std::ranges::count_if(text_, [](char c) { return c == ',' || c == '[' || c == '{'; });
    if (std::cmp_greater(marks, Document::max_values))
      fail(fmt::format("has more commas and brackets than the limit of {} values allows", Document::max_values));
  }

  [[noreturn]] void fail_on_syntax(const YAML::Exception& error) {
    std::string cause = "not valid YAML: " + error.msg;
    if (error.msg.starts_with(YAML::ErrorMsg::UNKNOWN_ANCHOR)) {
      const std::string line = line_at(text_, error.mark.line);
      const size_t start = std::min(static_cast<size_t>(error.mark.column) + 1, line.size());
      last_ = error.mark;
      fail(unknown_name("anchor", head(line.substr(start, line.find_first_of(" \t\r,]}", start) - start), 80), names_));
    }
    // A quote or a bracket that never ends is noticed only later, and its start is the place to look.
    if (matches_any({"end of * flow not found"}, error.msg) && !open_.empty())
      cause += fmt::format(" (from line {})", open_.back().node->line);
    if (!matches_any({"illegal * in scalar"}, error.msg) || error.msg == YAML::ErrorMsg::TAB_IN_INDENTATION)
      last_ = error.mark;
    // A key without its colon is read as text, which goes on until the next line's colon.
    if (error.msg == YAML::ErrorMsg::MAP_VALUE && last_.line > 0 && lacks_colon(line_at(text_, last_.line - 1))) {
      --last_.line;
      cause = "not valid YAML: could not find expected ':' and a space after the key";
    }
    last_.line = std::clamp(last_.line, 0, static_cast<int>(std::ranges::count(text_, '\n')));
    fail(cause + point_at(text_, last_));
  }

  void OnDocumentStart(const YAML::Mark& mark) override {
    // At a stray comma the library would give empty documents without end.
    if (std::exchange(document_start_, mark.pos) == mark.pos) throw YAML::ParserException(mark, "a stray sign");
  }
  void OnDocumentEnd() override {}
  void OnAnchor(const YAML::Mark& /*mark*/, const std::string& name) override { names_.push_back(name); }

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override { OnScalar(mark, "?", anchor, "null"); }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    count(mark);
    if (!anchors_.contains(anchor))
      fail(fmt::format("the alias '*{}' refers to itself", head(names_.at(anchor - 1), 80)));
    add(anchors_.at(anchor), YAML::NullAnchor);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    count(mark);
    const bool typed = tag == "?" || matches_any({"tag:yaml.org,2002:@(int|float|bool|null)"}, tag);
    // YAML reads `when: !done` as an empty value with the tag !done, which would silently drop the condition.
    if (!typed && tag != "!" && tag != "tag:yaml.org,2002:str")
      fail(fmt::format("YAML reads '{}' as a tag; quote a value that starts with '!'", head(tag, 80)));
    try {
      Json(value).dump();
    } catch (const Json::type_error&) {
      fail("not valid YAML: save the file as UTF-8 text");
    }
    add(std::make_shared<YamlNode>(
            YamlNode{typed ? YamlNode::Kind::plain : YamlNode::Kind::quoted, mark.line + 1, value}),
        anchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(mark, YamlNode::Kind::list, anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(mark, YamlNode::Kind::map, anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

  void count(const YAML::Mark& mark) {
    last_ = mark;
    if (std::ssize(open_) > Document::max_depth)
      fail(fmt::format("nested deeper than the limit of {} levels", Document::max_depth));
    // Twice the limit, as each value in a map comes with a key, which is a node too.
    if (++nodes_ > 2 * Document::max_values)
      fail(fmt::format("holds more than the limit of {} values", Document::max_values));
  }

  void open(const YAML::Mark& mark, YamlNode::Kind kind, YAML::anchor_t anchor) {
    count(mark);
    open_.push_back({std::make_shared<YamlNode>(YamlNode{kind, mark.line + 1}), anchor});
  }

  void close() {
    const OpenNode whole = std::move(open_.back());
    open_.pop_back();
    add(whole.node, whole.anchor);
  }

  void add(const SharedYamlNode& node, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) anchors_[anchor] = node;
    if (!open_.empty()) {
      open_.back().node->children.push_back(node);
    } else if (!node->is_null()) {
      if (root_) throw InputError({origin_, node->line}, "a second YAML document starts here");
      root_ = node;
    }
  }

  const std::string& text_;
  const std::string& origin_;
  SharedYamlNode root_;
  std::vector<OpenNode> open_;
  std::map<YAML::anchor_t, SharedYamlNode> anchors_;  ///< those whose nodes are whole
  Strings names_;                                     ///< of the anchors, which count from 1
  YAML::Mark last_;                                   ///< of the latest event
  int document_start_ = -1;
  size_t nodes_ = 0;
};

}  // namespace

bool YamlNode::is_null() const {
  return kind == Kind::plain && (text.empty() || text == "~" || text == "null" || text == "Null" || text == "NULL");
}

std::shared_ptr<const YamlNode> read_yaml_tree(const std::string& text, const std::string& origin) {
  // YAML lets a CR alone end each line, and the library does not. A zero byte means UTF-16.
  const bool lacks_line_feeds = text.find_first_of(std::string_view("\n\0", 2)) == std::string::npos;
  return YamlReader(lacks_line_feeds ? replace_all(text, "\r", "\n") : text, origin).read();
}

}  // namespace opsmith
