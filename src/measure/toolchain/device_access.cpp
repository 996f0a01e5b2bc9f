#include "measure/toolchain/device_access.h"

#include <fmt/core.h>

#include <algorithm>

#include "plugin/device.h"
#include "util/fs/glob.h"
#include "util/fs/paths.h"

namespace opsmith {
namespace {

int chosen_device = 0;

std::string with_variables(std::string word, const Environment& variables) {
  for (const auto& [name, value] : variables) word = replace_all(word, "${" + name + "}", value);
  // As in a shell, ${NAME:-} is empty where the variable is not set.
  constexpr std::string_view or_empty = ":-}";
  for (size_t end = 0; (end = word.find(or_empty)) != std::string::npos;) {
    const size_t start = word.rfind("${", end);
    if (start == std::string::npos) break;
    const auto found = variables.find(word.substr(start + 2, end - start - 2));
    word.replace(start, end + or_empty.size() - start, found != variables.end() ? found->second : "");
  }
  return word;
}

Environment inherited_by(const Target& target) {
  Environment variables = target.device ? inherited_environment() : Environment{};
  std::erase_if(variables, [&](const auto& variable) {
    return variable.second.empty() || !matches_any(target.device->inherit, variable.first);
  });
  return variables;
}

}  // namespace

void DeviceAccess::grant(Command& command, SandboxPolicy& policy) const {
  // First, so that they cover none of the caller's own.
  policy.mounts.insert(policy.mounts.begin(), mounts.begin(), mounts.end());
  for (const auto& [name, value] : variables) command.environment[name] = value;
  if (!program_folders.empty())
    command.environment["PATH"] = join(program_folders, ":") + ":" + command.environment["PATH"];
}

Strings DeviceAccess::substitute(Strings words) const {
  for (std::string& word : words) {
    word = with_variables(word, variables);
    if (word.contains("${"))
      throw SurroundingsError(fmt::format("the target needs {}, and that variable is not set", word));
  }
  return words;
}

Strings DeviceAccess::find(const Strings& patterns) const {
  Strings paths;
  for (const std::string& pattern : patterns) {
    for (const fs::path& match : glob_paths("", with_variables(pattern, variables))) paths.push_back(match);
  }
  return paths;
}

void choose_device(int number) { chosen_device = number; }

DeviceAccess device_access(const Target& target) {
  if (!target.device) return {};
  DeviceAccess access{.mounts = {{{}, "/tmp"}}, .variables = inherited_by(target)};
  if (chosen_device != 0) access.variables["OPSMITH_DEVICE"] = std::to_string(chosen_device);
  for (const auto& [name, value] : access.variables) access.identity += fmt::format("{}={}\n", name, value);
  for (const std::string& path : access.find(target.device->mounts)) {
    if (!is_within(path, "/usr")) access.mounts.push_back({path, path});
    if (is_within(path, "/etc"))
      access.identity += std::to_string(fs::last_write_time(path).time_since_epoch().count());
  }
  for (const std::string& folder : split(environment_variable("PATH").value_or(""), ':')) {
    const auto shows = [&](const Mount& mount) { return !mount.host.empty() && is_within(folder, mount.host); };
    if (std::ranges::any_of(access.mounts, shows)) access.program_folders.push_back(folder);
  }
  return access;
}

Environment device_variables(const Request& request) {
  Environment variables = inherited_by(load_target(request.target));
  const std::optional<Source>& source = request.op.source;
  if (source && source->run && !source->target.empty() && source->target != request.target)
    variables.merge(inherited_by(load_target(source->target)));
  return variables;
}

}  // namespace opsmith
