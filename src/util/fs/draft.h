#pragma once

#include <string_view>

#include "util/fs/files.h"

namespace opsmith {

/// A hidden name beside a file or folder, under which its next version is made. What is not committed is removed.
class Draft {
 public:
  explicit Draft(fs::path target);
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft();

  static bool is_one(const fs::path& path);

  const fs::path& path() const { return path_; }
  /// Makes the draft a file with these bytes.
  void write(std::string_view bytes) const;
  /// Renames it to the target.
  void commit();

 private:
  fs::path target_;
  fs::path path_;
};

}  // namespace opsmith
