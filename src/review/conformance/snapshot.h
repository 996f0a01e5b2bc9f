#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace opsmith::review {

/// Each is a flat object in the file, so that one line holds one fact.
enum class Section { verdicts, statuses, fixtures, gates, thresholds, symbols, cases, routes, sandbox };
inline constexpr std::array<std::string_view, 9> section_names{
    "verdicts", "statuses", "fixtures", "gates", "thresholds", "symbols", "cases", "routes", "sandbox"};

/// The words that capture writes and diff reads.
namespace words {
inline constexpr std::string_view skip = "__SKIP__";
inline constexpr std::string_view exception = "__EXC__";
inline constexpr std::string_view refuses = "refuses";
inline constexpr std::string_view speed_only = "speed only";
inline constexpr std::string_view at_most = "at most ";
inline constexpr std::string_view at_least = "at least ";
inline constexpr std::string_view accepts = " (accepts)";
/// From the strictest to the most lenient.
inline constexpr std::array<std::string_view, 3> statuses{"FAIL", "BELOW_THRESHOLD", "PASS"};
inline constexpr std::array<std::string_view, 3> access{"none", "read", "write"};
}  // namespace words

/// A snapshot as it is gathered.
class SnapshotWriter {
 public:
  /// No value stands for null.
  void add(Section section, std::string key, std::optional<std::string> value);
  void merge(SnapshotWriter other);
  size_t count(Section section) const { return sections_.at(static_cast<size_t>(section)).size(); }
  /// The file's bytes, which do not depend on the order of adding.
  std::string text() const;

 private:
  std::array<std::map<std::string, std::optional<std::string>>, section_names.size()> sections_;
};

/// A snapshot file, ours or the original's, parsed in place.
class Snapshot {
 public:
  static constexpr int newest_format = 1;

  struct Entry {
    std::string_view key;
    std::optional<std::string_view> value;
  };
  /// Sorted by key.
  using Entries = std::vector<Entry>;

  /// A malformed file, a repeated key or a snapshot with no verdict is an InputError.
  Snapshot(std::string text, const std::string& origin);

  /// Nothing if the file lacks the section.
  const std::optional<Entries>& section(Section section) const { return sections_.at(static_cast<size_t>(section)); }
  /// The original's snapshots have no format number, and only verdicts.
  bool has_format() const { return has_format_; }

 private:
  class Reader;
  std::unique_ptr<std::string> text_;
  std::array<std::optional<Entries>, section_names.size()> sections_;
  bool has_format_ = false;
};

}  // namespace opsmith::review
