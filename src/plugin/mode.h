#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "op/operator.h"
#include "plugin/plugin.h"

namespace opsmith {

/// A mode's plugin.yaml.
struct Mode {
  std::string name;
  std::string description;
  fs::path folder;
  fs::path workflow;
  std::string task;                    ///< what an agent is asked to do, for its brief
  std::optional<Direction> direction;  ///< none: that of the phase before, else forward
  bool needs_kernel = false;           ///< it works on a kernel that exists already
  /// Its agents read a source, sealed off, and write lessons in place of a kernel.
  bool delivers_lessons = false;
  std::vector<std::pair<std::string, std::string>> topics;  ///< what --topic adds to the task; the first by default

  /// <name>.md in the mode's own briefs/, else in the installed ones. It may not exist.
  fs::path brief_file(const std::string& name) const;
};

Mode read_mode(const Plugin& plugin);

/// An unknown name is an InputError that suggests the near one.
Mode load_mode(const std::string& name);

/// For a command that judges a kernel: a mode that writes none is an InputError too.
Mode load_kernel_mode(const std::string& name);

}  // namespace opsmith
