#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "plugin/profiler.h"
#include "plugin/target.h"

namespace opsmith {

/// What a target's probe says of the lane's device.
struct Card {
  std::string name;  ///< as the runtime reports it
  Strings flags;     ///< with which the compiler builds for its architecture
  std::optional<int> cores;
};
OPSMITH_DECLARE_JSON(Card);

/// The `device` section of a target whose kernels run on a processor with memory of its own.
/// docs/targets.md describes each field.
struct Device {
  /// One family of cards, chosen by the name of the hardware profile, or else by that of the card.
  struct Model {
    Strings profiles;
    Strings names;  ///< of the card, as the runtime reports it; empty: any
    Strings flags;  ///< where there is no card to ask
  };
  struct MatrixUnit {
    Strings dtypes;
    Strings tokens;       ///< in source, which count only where the machine code cannot be read
    Strings disassemble;  ///< a command that lists the names of the instructions in {inputs}, a line each
    Strings instructions;
    std::string counter;  ///< above zero if the unit was at work
    std::string remedy;
  };

  std::string runtime;  ///< implements runner/device.h
  std::string support;  ///< a folder that every stage sees as .target/
  std::string host;     ///< the target on which the reference runs as a baseline
  std::string torch;    ///< PyTorch's name for the device; empty: a PyTorch baseline runs on the host
  Strings mounts;
  Strings inherit;
  Strings system_calls;
  std::vector<Strings> sanitizers;  ///< programs that start the runner, one for each pass
  Strings report_lines;             ///< what they print about a fault
  std::string probe_source;         ///< of a program that prints a Card, and fails if there is none
  Strings probe_build;
  std::optional<Card> card;  ///< that the target has been fitted to
  std::vector<Model> models;
  Strings vendor_includes;
  Strings vendor_sources;
  MatrixUnit matrix_unit;

  std::shared_ptr<const Profiler> profiler;  ///< that of the target's library, or else the manifest's
  /// From the target's library: files in which every author must write much the same, so that a short one is no copy of
  /// the vendor's. {op} stands for the operator's name.
  Strings boilerplate;
};

Device read_device(const Plugin& plugin);

/// The target as it builds for `card` and judges by the profile `hw`. It is left with the one model that fits. A
/// profile that fits none is an InputError.
///
/// With no `hw`, the profile is that of the model that names the card. For a card that none names, `Target::hw` is left
/// empty, so that it gets calibrated. With no card either, it is the target's own.
Target load_target_for(const std::string& name, const std::string& hw, const std::optional<Card>& card = std::nullopt);

}  // namespace opsmith
