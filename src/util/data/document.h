#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "util/data/expression.h"
#include "util/data/json_fwd.h"
#include "util/fs/files.h"

namespace opsmith {

/// A YAML or JSON file that a person wrote, or one value inside it. It knows its line, so that
/// whoever finds a fault can name the place. Copies are cheap and share the file.
class Document {
 public:
  static constexpr size_t max_bytes = size_t{4} << 20U;
  static constexpr size_t max_values = 200000;
  static constexpr int max_depth = 64;

  /// Reads a file and checks it against schemas/<schema>.schema.json, unless `schema` is empty.
  /// Merge keys are applied, and a quoted number or bool is converted where the schema wants one.
  static Document load(const fs::path& file, const std::string& schema);
  static Document parse(const std::string& text, const std::string& origin, const std::string& schema);

  /// An absent key gives an empty Document, placed at its parent.
  Document operator[](const std::string& key) const;
  std::vector<Document> items() const;
  std::vector<std::pair<std::string, Document>> entries() const;

  /// False for an absent key and for null.
  explicit operator bool() const;
  bool is_map() const;
  bool is_list() const;
  const Json& json() const { return *value_; }

  /// Each gives `fallback` for an absent value.
  std::string text(const std::string& fallback = "") const;
  double number(double fallback = 0) const;
  int64_t integer(int64_t fallback = 0) const;
  bool flag(bool fallback = false) const;
  /// A list of scalars, or one scalar as a list of one.
  Strings texts() const;
  Value value() const;
  Expression expression() const { return {text(), where()}; }

  Location where() const;
  [[noreturn]] void fail(const std::string& cause) const { throw InputError(where(), cause); }

  /// The whole file: its values, and the line of each by JSON pointer.
  struct Source;

 private:
  Document(std::shared_ptr<const Source> source, const Json* value, std::string pointer);
  std::shared_ptr<const Source> source_;
  const Json* value_;
  std::string pointer_;
};

}  // namespace opsmith
