#pragma once

#include <compare>
#include <map>
#include <string>

#include "review/lint/finding.h"
#include "util/base/error.h"

namespace opsmith::review {

/// Findings that are excused, each with an optional reason.
class Baseline {
 public:
  Baseline() = default;
  explicit Baseline(const fs::path& file);

  bool excuses(const Finding& finding) const { return entries_.contains(identity(finding)); }
  /// A line for each entry that excuses none of `findings`.
  std::vector<std::string> stale_entries(const Findings& findings) const;
  /// Takes the reasons that `other` has and this lacks.
  void add_reasons(const Baseline& other);
  /// Writes a baseline that excuses exactly `findings`, with the reasons known here.
  void write(const fs::path& file, const Findings& findings) const;

 private:
  struct Identity {
    std::string check;
    std::string file;
    std::string mode;
    std::string func;
    auto operator<=>(const Identity&) const = default;
  };
  struct Entry {
    std::string reason;
    Location where;
  };
  static Identity identity(const Finding& finding);

  std::map<Identity, Entry> entries_;
};

}  // namespace opsmith::review
