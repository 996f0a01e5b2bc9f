#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "util/base/text.h"
#include "util/fs/files.h"

namespace opsmith {

/// One step of a build. Its command is a list of arguments, in which {input}, {inputs}, {output},
/// {flags}, {libraries} and {precompiled} are replaced.
struct Stage {
  std::string name;
  Strings sources;  ///< shell patterns; the stage runs once for each kernel file that fits
  Strings command;
  Strings precompile;  ///< builds a header from the system includes that a source starts with
  bool linked = true;  ///< false: its files need only compile
};

struct Device;

/// A target's plugin.yaml.
struct Target {
  std::string name;
  std::string description;
  fs::path folder;
  std::string brief;  ///< what an agent must know to write a kernel here
  Strings version;    ///< a command that prints the toolchain's version
  std::vector<Stage> stages;
  Strings link;
  Strings runner;  ///< builds the program that loads a kernel
  /// Starts the runner, as an emulator does. The sandbox shows each argument that is an absolute path.
  Strings launcher;
  Strings flags;
  Strings sanitizer_flags;  ///< empty: the target has no sanitizer
  Strings allowed_symbols;  ///< shell patterns
  std::string hw;           ///< the profile to judge against, where nothing is calibrated
  std::string calibration_source;
  Strings calibration_build;
  std::map<std::string, std::string> environment;  ///< of the runner
  Strings required_files;                          ///< shell patterns that a delivery must each satisfy
  bool emulated = false;                           ///< its times say nothing of real hardware
  std::shared_ptr<const Device> device;            ///< none: kernels run on the host's processor

  /// Whether some stage compiles this kernel file.
  bool compiles(const std::string& file) const;
};

struct Plugin;
Target read_target(const Plugin& plugin);
Target load_target(const std::string& name);

}  // namespace opsmith
