#include "review/conformance/snapshot.h"

#include <fmt/core.h>

#include <algorithm>

#include "util/base/text.h"
#include "util/data/json_scanner.h"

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

/// Fills a snapshot from the parser's events. A whole Json would cost several allocations for each entry, and a
/// snapshot may have millions.
class Snapshot::Reader {
 public:
  Reader(Snapshot& snapshot, const JsonScanner& scanner) : snapshot_(snapshot), scanner_(scanner) {}

  const std::string& fault() const { return fault_; }

  bool key(const std::string& text) {
    key_ = keep(text);
    return true;
  }
  bool string(const std::string& text) { return entries_ != nullptr ? add(keep(text)) : other_value(); }
  bool null() { return entries_ != nullptr ? add(std::nullopt) : other_value(); }
  bool number_unsigned(uint64_t number) {
    if (!is_at_format() || number == 0) return other_value();
    snapshot_.has_format_ = true;
    return number <= newest_format || refuse(newer_format_words(number, newest_format));
  }
  bool number_integer(int64_t /*number*/) { return other_value(); }
  bool number_float(double /*number*/, const std::string& /*spelling*/) { return other_value(); }
  bool boolean(bool /*value*/) { return other_value(); }
  bool binary(const Json::binary_t& /*bytes*/) { return other_value(); }

  bool start_object(size_t /*size*/) {
    if (auto* const section = named_section()) {
      if (section->has_value()) return refuse(fmt::format("'{}' is given twice", key_));
      entries_ = &section->emplace();
    } else if (depth_ > 0 && !other_value()) {
      return false;
    }
    ++depth_;
    return true;
  }
  bool start_array(size_t /*size*/) {
    if (!other_value()) return false;
    ++depth_;
    return true;
  }
  bool end_object() {
    entries_ = nullptr;
    --depth_;
    return true;
  }
  bool end_array() { return end_object(); }

  bool parse_error(size_t /*position*/, const std::string& /*token*/, const Json::exception& error) {
    return refuse(syntax_error_words(error));
  }

 private:
  /// Stores the string that was just read over the end of its own spelling in the snapshot's text, and returns that
  /// place. It fits, as decoding an escape only shortens it, and the parser never looks back.
  std::string_view keep(const std::string& decoded) {
    char* const closing_quote = snapshot_.text_->data() + scanner_.last_offset();
    char* const start = closing_quote - decoded.size();
    decoded.copy(start, decoded.size());
    return {start, decoded.size()};
  }

  /// A value that is not a part of the format. It is ignored, unless it stands where something else must.
  bool other_value() {
    if (depth_ == 0) return refuse("a snapshot must be an object with \"verdicts\"");
    if (entries_ != nullptr) return refuse(fmt::format("'{}' must be null or a string", head(key_, 200)));
    if (named_section() != nullptr) return refuse(fmt::format("'{}' must be an object", key_));
    return !is_at_format() || refuse("'format' must be a whole number above zero");
  }

  bool is_at_format() const { return depth_ == 1 && key_ == "format"; }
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
  const JsonScanner& scanner_;
  Entries* entries_ = nullptr;  ///< of the section that is open
  std::string_view key_;
  int depth_ = 0;
  std::string fault_;
};

namespace {

/// Where each line ends, noted before Reader::keep turns escapes into newlines that end no line.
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
  JsonScanner scanner(*text_);
  Reader reader(*this, scanner);
  if (!scanner.scan(reader)) throw InputError(place(scanner.last_offset()), reader.fault());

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
