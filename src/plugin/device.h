#pragma once

#include <map>
#include <string>
#include <vector>

#include "plugin/target.h"
#include "util/data/expression.h"

namespace opsmith {

class Document;

/// The `device` section of a target whose kernels run on a processor with memory of its own.
/// docs/targets.md describes each field.
struct Device {
  /// One family of cards, chosen by the name of the hardware profile.
  struct Model {
    Strings profiles;
    Strings names;  ///< of the card, as the runtime reports it; empty: any
    Strings flags;
  };
  struct Advice {
    Expression when;  ///< of the counters
    std::string say;
  };
  /// A program that starts the runner and leaves a CSV table with one row for each launch.
  struct Profiler {
    Strings command;
    std::string table;
    std::string duration;                     ///< the column by which rows are weighted
    std::map<std::string, Strings> counters;  ///< the columns that each may come from
    std::vector<Advice> advice;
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
  Profiler profiler;
  std::vector<Model> models;
  Strings vendor_includes;
  Strings vendor_sources;
  MatrixUnit matrix_unit;
  std::map<std::string, Strings> host_files;  ///< what each must name
};

Device read_device(const Document& section);

/// The target as it builds for the profile `hw`, or for its own if that is empty. It is left with the one model
/// that fits. A profile that fits none is an InputError.
Target load_target_for(const std::string& name, const std::string& hw);

}  // namespace opsmith
