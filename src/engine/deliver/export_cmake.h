#pragma once

// A target's commands and a kernel's file names, as text for an exported package's CMake files.

#include <string>

#include "plugin/target.h"

namespace opsmith {

/// Each word after a space, so that CMake reads it as it is. One that cannot be written so is an InputError.
std::string cmake_words(const Strings& words);

/// One call of add_object for each file that the target's stages compile and link.
std::string cmake_objects(const Target& target, const std::string& build, const Strings& files);

/// The words of the target's link command, with CMake's placeholders.
std::string cmake_link_rule(const Target& target);

}  // namespace opsmith
