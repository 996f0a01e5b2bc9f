#pragma once

#include <memory>
#include <string>
#include <vector>

namespace opsmith {

/// YAML as it is written. An alias shares its anchor's node, so this is never larger than the text.
struct YamlNode {
  enum class Kind { plain, quoted, list, map };
  Kind kind = Kind::plain;
  int line = 1;
  std::string text;
  std::vector<std::shared_ptr<const YamlNode>> children;  ///< of a map: a key, its value, the next key

  bool is_scalar() const { return kind == Kind::plain || kind == Kind::quoted; }
  bool is_null() const;
};

/// The one document in `text`. Bad syntax, a cyclic alias and input past Document's limits are an InputError at
/// their line.
std::shared_ptr<const YamlNode> read_yaml_tree(const std::string& text, const std::string& origin);

}  // namespace opsmith
