#include "review/conformance/snapshot.h"

#include <fmt/core.h>
#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>

#include <algorithm>

#include "util/base/text.h"
#include "util/data/json.h"

namespace opsmith::review {

void SnapshotWriter::add(Section section, std::string key, std::optional<std::string> value) {
  sections_.at(static_cast<size_t>(section)).insert_or_assign(std::move(key), std::move(value));
}

void SnapshotWriter::merge(SnapshotWriter other) {
  for (size_t i = 0; i < sections_.size(); ++i) sections_.at(i).merge(other.sections_.at(i));
}

std::string SnapshotWriter::text() const {
  std::string text = fmt::format("{{\n  \"format\": {}", Snapshot::newest_format);
  for (size_t i = 0; i < sections_.size(); ++i) {
    text += fmt::format(",\n  \"{}\": {{", section_names.at(i));
    const char* separator = "";
    for (const auto& [key, value] : sections_.at(i)) {
      text += fmt::format("{}\n    {}: {}", separator, dump_json(key), value ? dump_json(*value) : "null");
      separator = ",";
    }
    text += "\n  }";
  }
  return text + "\n}\n";
}

/// Takes RapidJSON's events. Json itself inserts a key in linear time, and a snapshot may have millions.
class Snapshot::Reader : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, Reader> {
 public:
  explicit Reader(Snapshot& snapshot) : snapshot_(snapshot) {}

  const std::string& fault() const { return fault_; }

  bool Key(const char* text, rapidjson::SizeType size, bool /*copy*/) {
    key_ = {text, size};
    return true;
  }
  bool Null() { return entries_ != nullptr ? add(std::nullopt) : Default(); }
  bool String(const char* text, rapidjson::SizeType size, bool /*copy*/) {
    return entries_ != nullptr ? add(std::string_view(text, size)) : Default();
  }
  bool Uint(unsigned number) {
    if (depth_ != 1 || key_ != "format" || number == 0) return Default();
    snapshot_.has_format_ = true;
    return number <= newest_format ||
           refuse(
               fmt::format("has format {}, and this opsmith reads up to {}: upgrade opsmith", number, newest_format));
  }
  bool StartObject() {
    auto* const section = named_section();
    if (section != nullptr && *section) return refuse(fmt::format("'{}' is given twice", key_));
    if (section == nullptr && depth_ > 0 && !Default()) return false;
    if (section != nullptr) entries_ = &section->emplace();
    ++depth_;
    return true;
  }
  bool StartArray() {
    if (!Default()) return false;
    ++depth_;
    return true;
  }
  bool EndObject(rapidjson::SizeType /*members*/) {
    entries_ = nullptr;
    --depth_;
    return true;
  }
  bool EndArray(rapidjson::SizeType items) { return EndObject(items); }

  /// Any other value, which is ignored unless it stands where something else must.
  bool Default() {
    if (depth_ == 0) return refuse("a snapshot must be an object with \"verdicts\"");
    if (entries_ != nullptr) return refuse(fmt::format("'{}' must be null or a string", head(key_, 200)));
    if (named_section() != nullptr) return refuse(fmt::format("'{}' must be an object", key_));
    return depth_ != 1 || key_ != "format" || refuse("'format' must be a whole number above zero");
  }

 private:
  std::optional<Entries>* named_section() const {
    const auto* const name = std::ranges::find(section_names, key_);
    return depth_ == 1 && name != section_names.end() ? &snapshot_.sections_.at(name - section_names.begin()) : nullptr;
  }
  bool add(std::optional<std::string_view> value) {
    entries_->push_back({key_, value});
    return true;
  }
  bool refuse(std::string cause) {
    fault_ = std::move(cause);
    return false;
  }

  Snapshot& snapshot_;
  Entries* entries_ = nullptr;
  std::string_view key_;
  int depth_ = 0;
  std::string fault_;
};

namespace {

/// Where each line ends, since parsing in place turns an escape into a newline of its own.
std::vector<size_t> line_ends(std::string_view text) {
  std::vector<size_t> ends;
  for (size_t at = text.find('\n'); at != std::string_view::npos; at = text.find('\n', at + 1)) ends.push_back(at);
  return ends;
}

}  // namespace

Snapshot::Snapshot(std::string text, const std::string& origin)
    : text_(std::make_unique<std::string>(std::move(text))) {
  if (text_->starts_with(byte_order_mark)) text_->replace(0, 3, "   ");
  const auto place = [&origin, ends = line_ends(*text_)](size_t offset) {
    return Location{origin, 1 + static_cast<int>(std::ranges::lower_bound(ends, offset) - ends.begin())};
  };
  if (const size_t zero = text_->find('\0'); zero != std::string::npos)
    throw InputError(place(zero), "holds a zero byte: a snapshot is JSON in UTF-8");
  Reader reader(*this);
  rapidjson::InsituStringStream stream(text_->data());
  const rapidjson::ParseResult parsed =
      rapidjson::Reader().Parse < rapidjson::kParseInsituFlag | rapidjson::kParseIterativeFlag > (stream, reader);
  if (!reader.fault().empty()) throw InputError(place(parsed.Offset()), reader.fault());
  if (parsed.IsError())
    throw InputError(place(parsed.Offset()), fmt::format("not valid JSON: {}", GetParseError_En(parsed.Code())));

  for (auto& entries : sections_) {
    const auto out_of_order = [](const Entry& a, const Entry& b) { return a.key >= b.key; };
    if (!entries || std::ranges::adjacent_find(*entries, out_of_order) == entries->end()) continue;
    std::ranges::stable_sort(*entries, {}, &Entry::key);
    if (const auto twice = std::ranges::adjacent_find(*entries, out_of_order); twice != entries->end()) {
      throw InputError(place(twice[1].key.data() - text_->data()),
                       fmt::format("'{}' is given twice", head(twice->key, 200)));
    }
  }
  if (!section(Section::verdicts) || section(Section::verdicts)->empty())
    throw InputError({origin}, "has no verdicts, so comparing it would prove nothing");
}

}  // namespace opsmith::review
