#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>
#include <string>

#include "util/base/error.h"
#include "util/data/json_fwd.h"
#include "util/fs/file_tree.h"
#include "util/proc/process.h"

namespace opsmith::test {

using ::testing::HasSubstr;
using ::testing::Not;

/// A path in the checkout, and one in the build tree.
fs::path source_path(const std::string& relative);
fs::path build_path(const std::string& relative);

struct CliResult {
  int exit = 0;
  std::string out;
  std::string err;
  Json json() const;
};

std::ostream& operator<<(std::ostream& stream, const CliResult& result);

/// A test with a folder of its own, in which it can run the real binary.
class FolderTest : public ::testing::Test {
 protected:
  fs::path path(const std::string& relative = "") const {
    return relative.empty() ? folder_.path() : folder_.path() / relative;
  }
  /// Returns the file's path. A file that starts with "#!" is made executable.
  fs::path write(const std::string& relative, const std::string& text) const;

  /// The command has a home inside the folder, none of our variables but PATH, and the cache that all
  /// tests share.
  Command opsmith_command(const Strings& arguments, Environment environment = {}) const;
  CliResult opsmith(const Strings& arguments, const Environment& environment = {}) const;

 private:
  TempDir folder_;
};

/// The message of the InputError that `work` throws. The test fails if it throws none.
std::string input_error(const std::function<void()>& work);

}  // namespace opsmith::test
