#pragma once

#include <optional>
#include <string>
#include <vector>

#include "op/operator.h"
#include "plugin/plugin.h"
#include "workflow/actions.h"

namespace opsmith {

/// A flag of `opsmith run` that a mode declares.
struct ModeOption {
  std::string name;        ///< without the dashes
  std::string value_name;  ///< in the help, as in --source DIR
  std::string help;
  bool required = false;
  bool many = false;
  bool is_path = false;  ///< it must exist, and is kept absolute so that the run can be resumed from anywhere
};

/// A mode's plugin.yaml, and the way to its code.
struct Mode {
  std::string name;
  std::string description;
  fs::path folder;
  fs::path workflow;
  std::string task;                     ///< what an agent is asked to do, for its brief
  std::optional<Direction> direction;   ///< none: that of the phase before, else forward
  bool needs_kernel = false;            ///< it works on a kernel that exists already
  std::optional<std::string> delivers;  ///< the name of its Product; none: it delivers a kernel
  std::vector<ModeOption> options;
  std::optional<Document> manifest;
  /// The plugin whose library has its code, if there is any. A mode that has a Product and no library borrows the
  /// library and the options of the mode that has both.
  std::optional<Plugin> library_owner;

  /// <name>.md in the mode's own briefs/, else in the installed ones. It may not exist.
  fs::path brief_file(const std::string& name) const;

  /// Those of `given` that it declares, with the paths made absolute. It checks nothing.
  ModeOptions own_options(const ModeOptions& given) const;
  /// An InputError unless a phase of this mode can run with `own` options.
  void check_options(const ModeOptions& own) const;

  // These load the library. One that does not fit the manifest is an InputError.
  /// Null for a mode that delivers a kernel.
  const Product* product() const;
  /// Null unless its library supplies that action.
  const Action* own_action(const std::string& name) const;
  /// All that its workflow may name: the core's and its own.
  ActionResults action_results() const;
};

Mode read_mode(const Plugin& plugin);

/// An unknown name is an InputError that suggests the near one.
Mode load_mode(const std::string& name);

/// For a command that judges a kernel: a mode that writes none is an InputError too.
Mode load_kernel_mode(const std::string& name);

/// Every mode whose manifest can be read. The fault of any other is reported when somebody names it.
std::vector<Mode> readable_modes();

}  // namespace opsmith
