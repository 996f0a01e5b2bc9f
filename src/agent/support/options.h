#pragma once

#include <map>
#include <optional>
#include <string>

#include "plugin/plugin.h"

namespace opsmith {

/// One -B key.
struct OptionSpec {
  enum class Type { text, integer, number, flag, path, paths, program, url };
  Type type = Type::text;
  std::string fallback;
  std::string help;
  bool required = false;
  Strings choices;
};

/// Those of the manifest, over those that every backend takes.
std::map<std::string, OptionSpec> option_specs(const Plugin& backend);

/// Whether every backend takes this option.
bool is_common_option(const std::string& name);

/// `value` as it is stored: a path is taken from `base`, and a flag is "true" or "false". An unknown
/// name or an unfit value is an InputError.
std::string checked_option(const Plugin& backend, const std::string& name, const std::string& value,
                           const fs::path& base);

/// Adds every option that was not given, empty if it has no default. A required one is an InputError.
BackendOptions with_defaults(const Plugin& backend, BackendOptions options);

std::optional<double> number_option(const BackendOptions& options, const std::string& name);

/// `usage`, with dollars from the price options where the backend reported none.
Usage priced(Usage usage, const BackendOptions& options);

}  // namespace opsmith
