#pragma once

#include "util/fs/files.h"

namespace opsmith::report {

/// A folder whose pages may be shown to others, and so must hold nothing that a link brings in from elsewhere.
class Confined {
 public:
  explicit Confined(const fs::path& root);

  const fs::path& root() const { return root_; }
  /// Returns `path`, which need not exist. One that leads out of the folder is an InputError.
  fs::path inside(const fs::path& path) const;
  /// `text` with the folder's own place taken out of the paths in it.
  std::string without_place(std::string text) const;

 private:
  fs::path root_;
};

}  // namespace opsmith::report
