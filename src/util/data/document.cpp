#include "util/data/document.h"

#include <deque>

#include "util/data/json.h"
#include "util/data/schema.h"
#include "util/data/yaml.h"

namespace opsmith {

struct Document::Source {
  std::string origin;
  ParsedYaml yaml;

  Location locate(std::string pointer) const {
    while (!pointer.empty() && !yaml.lines.contains(pointer)) pointer.resize(pointer.rfind('/'));
    return {origin, pointer.empty() ? 1 : yaml.lines.at(pointer)};
  }
};

Document::Document(std::shared_ptr<const Source> source, const Json* value, std::string pointer)
    : source_(std::move(source)), value_(value), pointer_(std::move(pointer)) {}

Document Document::load(const fs::path& file, const std::string& schema) {
  return parse(read_file(file, max_bytes), file, schema);
}

Document Document::parse(const std::string& text, const std::string& origin, const std::string& schema) {
  // One verdict asks for the same op.yaml and manifests several times.
  constexpr size_t most_kept = 8;
  constexpr size_t longest_kept = 65536;
  thread_local std::deque<std::pair<Strings, Document>> recent;
  const Strings key{text.size() <= longest_kept ? text : "", origin, schema};
  for (const auto& [known, document] : recent) {
    if (known == key) return document;
  }
  auto source = std::make_shared<Source>(Source{origin, parse_yaml(text, origin)});
  if (!schema.empty()) {
    if (const auto fault = conform_to_schema(source->yaml.root, schema, source->yaml.spellings))
      throw InputError(source->locate(fault->pointer), fault->cause);
  }
  Document parsed(source, &source->yaml.root, "");
  if (!key.front().empty()) recent.emplace_front(key, parsed);
  if (recent.size() > most_kept) recent.pop_back();
  return parsed;
}

Document Document::operator[](const std::string& key) const {
  static const Json absent;
  const auto found = value_->find(key);
  return {source_, found == value_->end() ? &absent : &*found, child_pointer(pointer_, key)};
}

std::vector<Document> Document::items() const {
  if (*this && !is_list()) fail("expected a list");
  std::vector<Document> all;
  for (const Json& item : *value_) all.push_back({source_, &item, child_pointer(pointer_, std::to_string(all.size()))});
  return all;
}

std::vector<std::pair<std::string, Document>> Document::entries() const {
  if (*this && !is_map()) fail("expected keys and values");
  std::vector<std::pair<std::string, Document>> all;
  for (const auto& [key, item] : value_->items())
    all.emplace_back(key, Document(source_, &item, child_pointer(pointer_, key)));
  return all;
}

Document::operator bool() const { return !value_->is_null(); }
bool Document::is_map() const { return value_->is_object(); }
bool Document::is_list() const { return value_->is_array(); }

Value Document::value() const {
  if (!*this || value_->is_structured()) fail("expected a single value");
  return value_->get<Value>();
}

std::string Document::text(const std::string& fallback) const {
  // A model or a version such as 3.10 keeps its digits.
  const auto spelling = source_->yaml.spellings.find(pointer_);
  if (spelling != source_->yaml.spellings.end() && parse_number(spelling->second)) return spelling->second;
  return *this ? value().text() : fallback;
}

double Document::number(double fallback) const {
  const auto parsed = *this ? parse_number(value().text()) : fallback;
  if (!parsed) fail("expected a number, not '" + text() + "'");
  return *parsed;
}

int64_t Document::integer(int64_t fallback) const {
  const auto parsed = *this ? parse_integer(value().text()) : fallback;
  if (!parsed) fail("expected an integer, not '" + text() + "'");
  return *parsed;
}

bool Document::flag(bool fallback) const {
  if (*this && !value_->is_boolean()) fail("expected true or false, not '" + text() + "'");
  return *this ? value_->get<bool>() : fallback;
}

Strings Document::texts() const {
  if (*this && !is_list()) return {text()};
  Strings all;
  for (const Document& item : items()) all.push_back(item.text());
  return all;
}

Location Document::where() const { return source_->locate(pointer_); }

}  // namespace opsmith
