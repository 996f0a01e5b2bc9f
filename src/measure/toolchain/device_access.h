#pragma once

#include "evidence/request.h"
#include "plugin/target.h"
#include "util/proc/sandbox.h"

namespace opsmith {

/// What the compilers, the runner and the calibration of a device's target get from this machine. For a host's
/// target it is empty.
struct DeviceAccess {
  std::vector<Mount> mounts;
  Environment variables;
  Strings program_folders;  ///< those in PATH that the mounts show
  std::string identity;     ///< changes with the variables, and when a mounted part of /etc does

  void grant(Command& command, SandboxPolicy& policy) const;
  /// Replaces each ${NAME}. One that is not among the variables is a SurroundingsError, unless it is ${NAME:-}.
  Strings substitute(Strings words) const;
  /// The paths that fit the patterns, in which ${NAME} is replaced. One with an unset name fits nothing.
  Strings find(const Strings& patterns) const;
};

/// From now on, runners and calibrations find this number in OPSMITH_DEVICE.
void choose_device(int number);

DeviceAccess device_access(const Target& target);

/// The variables that the request's target and its source's inherit, for a worker on this machine.
Environment device_variables(const Request& request);

}  // namespace opsmith
