#pragma once

#include <map>
#include <string>

#include "util/data/json.h"
#include "util/data/schema.h"

namespace opsmith {

struct ParsedYaml {
  Json root;
  std::map<std::string, int> lines;  ///< by JSON pointer
  Spellings spellings;
};

/// The one place where YAML becomes JSON. It applies merge keys, and refuses duplicate keys and alias bombs.
ParsedYaml parse_yaml(const std::string& text, const std::string& origin);

/// The bool or number that unquoted `text` spells, or else the text.
Json typed_scalar(const std::string& text);

/// The same for a JSON string. Any other value stays as it is.
Json unquoted(const Json& value);

std::string child_pointer(const std::string& parent, const std::string& key);

}  // namespace opsmith
