#pragma once

#include "evidence/verification.h"
#include "support/testing.h"

namespace opsmith::test {

/// Judges kernels of y = x * x, or of an example, on one target.
class DeviceTest : public FolderTest {
 protected:
  explicit DeviceTest(std::string target);

  /// Replaces a line of the operator's op.yaml, or adds one.
  void amend_operator(const std::string& key, const std::string& value);
  /// Runs `verify` on the files. `flags` go to it.
  CliResult verify(const FileTree& kernel, const Strings& flags = {"--quick"});
  CliResult verify_example(const std::string& example, const std::string& kernel, const Strings& flags = {});

  std::string target_;
  Environment environment_;

 private:
  CliResult verify_folder(const fs::path& op, const fs::path& kernel, const Strings& flags) const;

  std::map<std::string, std::string> operator_;
};

Verification verdict_of(const CliResult& result);

/// Of a kernel that was timed on one listed case. Anything else throws.
PerformanceCase only_case(const CliResult& result);

/// Whether some gate failed for `reason`, with `words` in its message.
::testing::AssertionResult is_refused(const CliResult& result, const std::string& reason,
                                      const std::string& words = "");

}  // namespace opsmith::test
