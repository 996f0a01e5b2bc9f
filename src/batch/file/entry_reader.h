#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "batch/file/batch_file.h"
#include "util/data/document.h"

namespace opsmith::batch {

/// Turns the items of `ops` into entries. What many of them share is checked once.
class EntryReader {
 public:
  /// Paths start from `base`.
  EntryReader(Document defaults, fs::path base);

  /// One entry for each operator that the item's path or glob names.
  std::vector<Entry> read(const Document& item);

 private:
  Document setting(const Document& item, const std::string& key) const;
  fs::path path_in(const Document& value) const;
  fs::path existing_path_in(const Document& value) const;
  Strings modes_of(const Document& item);
  std::string hardware_of(const Document& item);
  RosterFlags agents_of(const Document& item) const;
  Amendments settings_of(const Document& item);
  Entry common_part(const Document& item);
  /// Whether this is the first time that `what` is asked about.
  bool is_new(const std::string& what) { return checked_.insert(what).second; }

  Document defaults_;
  fs::path base_;
  std::set<std::string> checked_;
  std::map<Strings, std::string> agent_hashes_;
};

}  // namespace opsmith::batch
