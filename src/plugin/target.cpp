#include "plugin/target.h"

#include <algorithm>

#include "plugin/device.h"
#include "plugin/plugin.h"

namespace opsmith {
namespace {

std::vector<std::shared_ptr<const Language>> languages_added_for(const std::string& target) {
  std::vector<std::shared_ptr<const Language>> added;
  for (const std::string& name : keys_of(plugin_folders(PluginKind::language))) {
    const Plugin plugin = find_plugin(PluginKind::language, name);
    if (!matches_any(plugin.manifest["targets"].texts(), target)) continue;
    const std::shared_ptr<const Language>& from_library = plugin.contributions().language;
    added.push_back(from_library ? from_library : std::make_shared<Language>(plugin));
  }
  return added;
}

}  // namespace

const Language& Target::language_named(const std::string& language) const {
  if (language.empty()) return own_language();
  Strings known;
  for (const auto& each : languages) {
    if (each->name == language) return *each;
    known.push_back(each->name);
  }
  throw InputError(unknown_name("language for " + name, language, known));
}

const Language& Target::language_of(const std::string& file) const {
  const auto found = std::ranges::find_if(languages, [&](const auto& each) { return each->compiles(file); });
  return found != languages.end() ? **found : own_language();
}

std::vector<const Language*> Target::languages_of(const FileTree& kernel) const {
  std::vector<const Language*> used;
  for (const auto& language : languages) {
    if (language == languages.back() || language->is_used_by(kernel)) used.push_back(language.get());
  }
  return used;
}

const Language* Target::interpreted_language(const FileTree& kernel) const {
  for (const Language* language : languages_of(kernel)) {
    if (matches_any(language->interpreter.targets, name)) return language;
  }
  return nullptr;
}

Target suited_to(Target target, const FileTree& kernel) {
  if (target.interpreted_language(kernel) == nullptr) return target;
  target.emulated = true;
  target.compiler.sanitizer_flags.clear();
  return target;
}

Target read_target(const Plugin& plugin) {
  const Document& manifest = plugin.manifest;
  Target target;
  target.name = plugin.name;
  target.description = manifest["description"].text();
  target.folder = plugin.folder;
  target.compiler = read_compiler(plugin);
  target.languages = languages_added_for(plugin.name);
  target.languages.push_back(std::make_shared<Language>(plugin));
  target.link = manifest["link"].texts();
  target.runner = manifest["runner"].texts();
  target.launcher = manifest["launcher"].texts();
  target.hw = manifest["hw"].text();
  target.calibration_source = manifest["calibration"]["source"].text();
  target.calibration_build = manifest["calibration"]["build"].texts();
  for (const auto& [name, value] : manifest["environment"].entries()) target.environment[name] = value.text();
  target.required_files = manifest["required_files"].texts();
  target.emulated = manifest["emulated"].flag();
  if (manifest["device"]) target.device = std::make_shared<Device>(read_device(plugin));
  return target;
}

Target load_target(const std::string& name) { return read_target(find_plugin(PluginKind::target, name)); }

}  // namespace opsmith
