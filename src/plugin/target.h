#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "plugin/language.h"
#include "util/base/text.h"
#include "util/fs/files.h"

namespace opsmith {

struct Device;

/// A target's plugin.yaml: where kernels run, and the languages that they may be written in.
struct Target {
  std::string name;
  std::string description;
  fs::path folder;
  /// Builds the runner, the link and the target's own language. Without `sanitizer_flags` there is no sanitizer.
  Compiler compiler;
  /// Those that plugins add for this target, by name, and last its own.
  std::vector<std::shared_ptr<const Language>> languages{std::make_shared<Language>()};
  Strings link;
  Strings runner;  ///< builds the program that loads a kernel
  /// Starts the runner, as an emulator does. The sandbox shows each argument that is an absolute path.
  Strings launcher;
  std::string hw;  ///< the profile to judge against, where nothing is calibrated
  std::string calibration_source;
  Strings calibration_build;
  std::map<std::string, std::string> environment;  ///< of the runner
  Strings required_files;                          ///< shell patterns that a delivery must each satisfy
  bool emulated = false;                           ///< its times say nothing of real hardware
  std::shared_ptr<const Device> device;            ///< none: kernels run on the host's processor

  const Language& own_language() const { return *languages.back(); }

  /// An unknown name is an InputError, and an empty one is the target's own language.
  const Language& language_named(const std::string& language) const;

  /// The first that compiles this file, or else the target's own.
  const Language& language_of(const std::string& file) const;

  /// Those that the kernel uses, and always the target's own, in the order in which their stages run.
  std::vector<const Language*> languages_of(const FileTree& kernel) const;

  /// The language whose interpreter runs this kernel here. Null: it runs as machine code.
  const Language* interpreted_language(const FileTree& kernel) const;

  /// Whether some stage of some language takes this file of a kernel.
  bool compiles(const std::string& file) const { return language_of(file).compiles(file); }
};

/// The target as it is for this kernel. For one that is interpreted, it takes no times, and has no sanitizer beside the
/// interpreter's own checks.
Target suited_to(Target target, const FileTree& kernel);

Target read_target(const Plugin& plugin);
Target load_target(const std::string& name);

}  // namespace opsmith
