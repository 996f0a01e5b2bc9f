#pragma once

#include <map>
#include <optional>
#include <string>

#include "measure/cache/cache.h"
#include "measure/toolchain/device_access.h"
#include "util/fs/file_tree.h"
#include "util/proc/sandbox.h"

namespace opsmith {

/// One run of a compiler or linker, in a sandbox that holds only `files`.
struct Step {
  Strings command;  ///< writes step_output
  FileTree files;   ///< its working folder
  /// System includes to precompile first, with `precompile`, and to pass as preamble_flags.
  std::string preamble;
  Strings precompile;
};

inline constexpr const char* step_output = "/out/output";
inline constexpr const char* preamble_path = "/preamble/preamble.h";

struct StepResult {
  std::optional<std::string> output;  ///< nothing if the step failed
  fs::path file;                      ///< the output in the cache
  std::string log;
  bool timed_out = false;
  bool cached = true;
  double seconds = 0;
};

/// Runs steps, and caches each by its files, its command, the toolchain's version and the processor.
class Toolchain {
 public:
  /// `version_command` prints the version. A missing program is a SurroundingsError.
  Toolchain(const Strings& version_command, SandboxKind sandbox, DeviceAccess access = {});

  /// The first line that names a version.
  std::string description() const;
  /// Changes whenever a build might.
  const std::string& identity() const { return identity_; }
  const DeviceAccess& access() const { return access_; }
  StepResult run(const Step& step) const;

 private:
  bool execute(const Step& step, const fs::path& precompiled, const CacheEntry& entry, StepResult& result) const;
  bool execute_with_preamble(const Step& step, const CacheEntry& entry, StepResult& result) const;

  SandboxKind sandbox_;
  DeviceAccess access_;
  std::string version_;
  std::string identity_;
};

/// `command` with each argument that is a key of `values` replaced by its words.
Strings expand_command(const Strings& command, const std::map<std::string, Strings>& values);

}  // namespace opsmith
