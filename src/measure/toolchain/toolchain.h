#pragma once

#include <map>
#include <optional>
#include <string>

#include "measure/cache/cache.h"
#include "measure/toolchain/device_access.h"
#include "measure/toolchain/program.h"
#include "util/fs/file_tree.h"
#include "util/proc/sandbox.h"

namespace opsmith {

/// One run of a compiler or linker, in a sandbox that holds only `files`.
struct Step {
  Strings command;  ///< writes step_output
  FileTree files;   ///< its working folder
  /// System includes. The command `precompile` builds them first, and `command` finds them at preamble_path.
  std::string preamble;
  Strings precompile;
  /// step_output is then a folder, which the command may fill with any files.
  bool fills_folder = false;
};

/// Paths in a step's sandbox. The first is one under which no toolkit is installed, as a toolkit keeps its own path.
inline constexpr const char* step_folder = "/.kernel";
inline constexpr const char* step_output = "/out/output";
inline constexpr const char* preamble_path = "/preamble/preamble.h";

struct StepResult {
  std::optional<std::string> output;  ///< nothing if the step failed
  fs::path file;                      ///< the output in the cache
  std::string log;
  bool timed_out = false;
  bool cached = true;
  double seconds = 0;

  /// The output of a step that fills a folder.
  FileTree output_files() const;
};

/// Runs steps, and caches each by its files, its command, the compiler and the processor. A step is paused while
/// any timing runs on this machine, so the caller must hold no Lease.
class Toolchain {
 public:
  /// `version_command` starts with the compiler, and prints its version. It runs in the same sandbox as the steps. A
  /// compiler that is missing, or does not start there, is a SurroundingsError.
  Toolchain(const Strings& version_command, SandboxKind sandbox, DeviceAccess access = {});

  /// The first line that names a version.
  std::string description() const;
  /// Changes whenever a build might.
  const std::string& identity() const { return identity_; }
  const DeviceAccess& access() const { return access_; }
  /// What a program that it has built may load from outside /usr.
  const std::vector<Mount>& runtime_mounts() const { return compiler_.mounts; }
  /// Shows a program that it has built those, and the device.
  void grant_runtime(Command& command, SandboxPolicy& policy) const;

  StepResult run(const Step& step) const;

 private:
  Program program_of(const Strings& command) const;
  Command confined(const Strings& argv, const std::vector<Mount>& mounts, const fs::path& directory) const;
  std::string ask_version(const Strings& version_command) const;
  bool execute(const Step& step, const fs::path& precompiled, const CacheEntry& entry, StepResult& result) const;
  bool execute_with_preamble(const Step& step, const CacheEntry& entry, StepResult& result) const;

  SandboxKind sandbox_;
  DeviceAccess access_;
  std::string compiler_name_;
  Program compiler_;
  std::string version_;
  std::string identity_;
};

/// The *.h files in the folder of a source that a target ships.
FileTree headers_beside(const fs::path& source);

/// `command` with each argument that is a key of `values` replaced by its words.
Strings expand_command(const Strings& command, const std::map<std::string, Strings>& values);

}  // namespace opsmith
