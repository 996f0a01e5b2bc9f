#pragma once

#include <memory>
#include <string>
#include <vector>

#include "plugin/profiler.h"
#include "plugin/target.h"

namespace opsmith {

/// The `device` section of a target whose kernels run on a processor with memory of its own.
/// docs/targets.md describes each field.
struct Device {
  /// One family of cards, chosen by the name of the hardware profile.
  struct Model {
    Strings profiles;
    Strings names;  ///< of the card, as the runtime reports it; empty: any
    Strings flags;
  };
  struct MatrixUnit {
    Strings dtypes;
    Strings tokens;
    std::string counter;  ///< above zero if the unit was at work
    std::string remedy;
  };

  std::string runtime;  ///< implements runner/device.h
  std::string support;  ///< a folder that every stage sees as .target/
  std::string host;     ///< the target on which the reference runs as a baseline
  Strings mounts;
  Strings inherit;
  Strings system_calls;
  std::vector<Strings> sanitizers;  ///< programs that start the runner, one for each pass
  Strings report_lines;             ///< what they print about a fault
  std::vector<Model> models;
  Strings vendor_includes;
  Strings vendor_sources;
  MatrixUnit matrix_unit;

  // These come from the target's library.
  std::shared_ptr<const Profiler> profiler;
  /// Files in which every author must write much the same, so that a short one is no copy of the vendor's. {op} stands
  /// for the operator's name.
  Strings boilerplate;
};

Device read_device(const Plugin& plugin);

/// The target as it builds for the profile `hw`, or for its own if that is empty. It is left with the one model
/// that fits. A profile that fits none is an InputError.
Target load_target_for(const std::string& name, const std::string& hw);

}  // namespace opsmith
