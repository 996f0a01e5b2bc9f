#include "agent/support/options.h"

#include <fmt/core.h>

#include <algorithm>

#include "agent/support/memory_limit.h"
#include "util/base/url.h"
#include "util/data/json.h"
#include "util/fs/glob.h"
#include "util/fs/paths.h"

namespace opsmith {
namespace {

using OptionType = OptionSpec::Type;

std::map<std::string, OptionSpec> common_options() {
  const TurnLimits limits;
  const auto seconds = [](double fallback) { return OptionSpec{OptionType::number, fmt::format("{}", fallback)}; };
  return {{"timeout", seconds(limits.wall)},
          {"idle_timeout", seconds(limits.idle)},
          {"progress_timeout", seconds(limits.progress)},
          {"grace", seconds(limits.grace)},
          {"max_check_time", {OptionType::number}},
          {"retries", {OptionType::integer, "8"}},
          {"retry_delay", seconds(2)},
          {"max_wait", seconds(6 * 3600)},
          {"price_input", {OptionType::number}},
          {"price_cached", {OptionType::number}},
          {"price_output", {OptionType::number}}};
}

OptionSpec declared_option(const Document& entry) {
  const size_t type =
      enum_index(entry["type"].text("text"), {"text", "integer", "number", "flag", "path", "paths", "program", "url"});
  return {static_cast<OptionType>(type), entry["default"].text(), entry["help"].text(), entry["required"].flag(),
          entry["choices"].texts()};
}

std::string existing_path(const std::string& value, const fs::path& base) {
  // A shell leaves the tilde of key=~/file alone.
  const fs::path path = base / expand_home(value);
  if (!fs::exists(path)) throw InputError(fmt::format("{} does not exist", path.lexically_normal().string()));
  return fs::canonical(path);
}

std::string existing_paths(const std::string& value, const fs::path& base) {
  Strings paths = split(value, ':');
  std::erase(paths, "");
  for (auto& path : paths) path = existing_path(path, base);
  return join(paths, ":");
}

std::string checked_program(const std::string& value, const fs::path& base) {
  if (!value.contains('/') && !fs::is_regular_file(base / value)) return value;
  std::string path = existing_path(value, base);
  if (!find_program(path)) throw InputError(path + " is not an executable file");
  return path;
}

std::string checked_url(std::string value) {
  const Url url = Url::split(value);
  if (!matches_any({"http", "https"}, url.scheme.value_or(""))) throw InputError("must start with http:// or https://");
  if (value.find_first_of("@?# \t\r\n") != std::string::npos) {
    throw InputError("must hold no password, query or space: options are stored, so keys go in the environment");
  }
  if (url.host.empty()) throw InputError("names no host");
  if (url.port && !url.port_number()) throw InputError("its port must be a number from 1 to 65535");
  while (value.ends_with('/')) value.pop_back();
  return value;
}

std::string checked_flag(const std::string& value) {
  const std::string word = lowercase(value);
  if (matches_any({"true", "yes", "on", "1"}, word)) return "true";
  if (matches_any({"false", "no", "off", "0"}, word)) return "false";
  throw InputError(fmt::format("'{}' is neither true nor false", value));
}

std::string checked_value(const OptionSpec& spec, const std::string& value, const fs::path& base) {
  if (!spec.choices.empty() && !std::ranges::contains(spec.choices, value)) {
    throw InputError(unknown_name("value", value, spec.choices));
  }
  if (value.empty() && (spec.required || spec.type != OptionType::text)) throw InputError("needs a value");
  switch (spec.type) {
    case OptionType::integer:
      if (parse_integer(value).value_or(-1) < 0) throw InputError("'" + value + "' is not a whole number, 0 or more");
      return value;
    case OptionType::number:
      if (parse_number(value).value_or(-1) < 0) throw InputError("'" + value + "' is not a number, 0 or more");
      return value;
    case OptionType::flag: return checked_flag(value);
    case OptionType::path: return existing_path(value, base);
    case OptionType::paths: return existing_paths(value, base);
    case OptionType::program: return checked_program(value, base);
    case OptionType::url: return checked_url(value);
    case OptionType::text: break;
  }
  return value;
}

}  // namespace

std::map<std::string, OptionSpec> option_specs(const Plugin& backend) {
  auto specs = common_options();
  if (backend.manifest["spawn"]) {
    specs.insert({{"env", {}},
                  {"read", {OptionType::paths}},
                  {"network", {OptionType::flag, "true"}},
                  {MemoryLimit::option, {OptionType::integer, "8192"}}});
  }
  for (const auto& [name, entry] : backend.manifest["options"].entries()) specs[name] = declared_option(entry);
  return specs;
}

bool is_common_option(const std::string& name) { return common_options().contains(name); }

std::string checked_option(const Plugin& backend, const std::string& name, const std::string& value,
                           const fs::path& base) {
  const auto specs = option_specs(backend);
  if (!specs.contains(name)) throw InputError(unknown_name(backend.name + " option", name, keys_of(specs)));
  try {
    const bool is_time_limit = name.ends_with("timeout") || name == "max_check_time";
    if (is_time_limit && parse_number(value) == 0) throw InputError("must be above 0");
    return checked_value(specs.at(name), value, base);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{} option '{}': {}", backend.name, name, error.what()));
  }
}

BackendOptions with_defaults(const Plugin& backend, BackendOptions options) {
  for (const auto& [name, spec] : option_specs(backend)) {
    if (spec.required && !options.contains(name)) {
      throw InputError(fmt::format("the {} backend needs -B {}=...: {}", backend.name, name, spec.help));
    }
    options.emplace(name, spec.fallback);
  }
  return options;
}

std::optional<double> number_option(const BackendOptions& options, const std::string& name) {
  const auto found = options.find(name);
  return found == options.end() ? std::nullopt : parse_number(found->second);
}

Usage priced(Usage usage, const BackendOptions& options) {
  if (usage.dollars > 0) return usage;
  const double input = number_option(options, "price_input").value_or(0);
  const double cached = number_option(options, "price_cached").value_or(input);
  const double output = number_option(options, "price_output").value_or(0);
  const auto millions = [](int64_t tokens) { return static_cast<double>(std::max<int64_t>(tokens, 0)) / 1e6; };
  usage.dollars = input * millions(usage.input_tokens - usage.cached_tokens) + cached * millions(usage.cached_tokens) +
                  output * millions(usage.output_tokens);
  return usage;
}

}  // namespace opsmith
