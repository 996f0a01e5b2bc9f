#pragma once

#include <string>

#include "util/data/document.h"

namespace opsmith {

/// A JSON file in which an agent's program keeps the user's login. The agent gets a copy.
class LoginFile {
 public:
  /// Reads the file that an entry of `spawn.login` names, if the user has one.
  explicit LoginFile(const Document& declared);

  bool exists() const { return !text_.empty(); }
  Strings secrets() const;
  void copy_into(const fs::path& home) const;

  /// A program that renews its tokens voids the old ones, which would log the user out. So the fields
  /// that the manifest lists as `renewed` are taken back from the copy, and nothing else is.
  void keep_renewal(const fs::path& home) const;

 private:
  fs::path in_home_;
  fs::path on_host_;
  Strings renewed_;
  std::string text_;
};

}  // namespace opsmith
