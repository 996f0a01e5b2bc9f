#pragma once

// Each returns what it found, or throws an Error that says what is wrong.

#include <string>

#include "plugin/plugin.h"

namespace opsmith::review {

/// Adds two vectors, which any target can.
Operator sample_operator();

std::string check_cache();

/// Under an agent's policy, one write must succeed, and a write and a read must be denied.
std::string check_sandbox();

std::string check_toolchain(const Target& target);

/// Measures the target's sample/ kernel, which adds two vectors. Without one, only the lane is prepared.
std::string check_device(const Target& target, const std::string& lane, const std::string& hw);

/// The inventory that the manifest names, else inventory.yaml. It may not exist.
fs::path inventory_of(const Plugin& plugin);
std::string check_inventory(const fs::path& file);

}  // namespace opsmith::review
