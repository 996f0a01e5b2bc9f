#include "plugin/plugin.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <mutex>

#include "util/fs/file_tree.h"
#include "util/fs/paths.h"

namespace opsmith {
namespace {

void add_plugin_folder(std::map<std::string, fs::path>& found, const std::string& name, const fs::path& folder) {
  const auto [earlier, is_new] = found.emplace(name, folder);
  if (!is_new && !fs::equivalent(earlier->second, folder)) {
    throw InputError({folder / "plugin.yaml"},
                     fmt::format("'{}' is already the name of {}", name, earlier->second.string()));
  }
}

void require_own_interface(const Document& library, const fs::path& file) {
  constexpr std::string_view mark = OPSMITH_INTERFACE_MARK;
  const std::string bytes = blaming(library.where(), [&] { return read_file(file); });
  const size_t found = bytes.find(mark);
  if (found == std::string::npos)
    library.fail(library.text() + " is not a plugin's library: it was not built with plugin/plugin.h");
  const std::string version = bytes.c_str() + found + mark.size();
  if (version != OPSMITH_INTERFACE_VERSION) {
    library.fail(fmt::format("{} was built for opsmith {}, and this is opsmith {}: build it again with these headers",
                             library.text(), head(version, 20), OPSMITH_INTERFACE_VERSION));
  }
}

/// Has the library of `owner` add what it makes of the manifest of `plugin`.
void call_library(const Plugin& owner, const Plugin& plugin, Contributions& made) {
  const Document library = owner.manifest["library"];
  require_own_interface(library, owner.folder / library.text());
  void* handle = dlopen((owner.folder / library.text()).c_str(), RTLD_NOW | RTLD_LOCAL);
  void* entry = handle != nullptr ? dlsym(handle, "opsmith_plugin_v1") : nullptr;
  if (entry == nullptr) library.fail(dlerror());
  reinterpret_cast<decltype(&opsmith_plugin_v1)>(entry)(plugin, made);
}

/// Whether the manifest has this section, such as "device.host_files", and leaves it to another plugin's library.
bool needs_served(const Plugin& plugin, const std::string& section) {
  Document part = plugin.manifest;
  for (const std::string& key : split(section, '.')) part = part[key];
  return part && !std::ranges::contains(plugin.manifest["serves"].texts(), section);
}

/// The installed plugins whose `serves` names a section that this one has.
std::vector<Plugin> plugins_serving(const Plugin& plugin) {
  std::vector<Plugin> serving;
  if (is_within(plugin.folder, resource_dir())) return serving;
  for (const auto& [name, folder] : plugin_folders(plugin.kind)) {
    if (!is_within(folder, resource_dir())) continue;
    Plugin installed = load_plugin(plugin.kind, folder);
    const auto is_needed = [&](const std::string& section) { return needs_served(plugin, section); };
    if (std::ranges::any_of(installed.manifest["serves"].texts(), is_needed)) serving.push_back(std::move(installed));
  }
  return serving;
}

Contributions load_library(const Plugin& plugin) {
  Contributions made;
  for (const Plugin& owner : plugins_serving(plugin)) call_library(owner, plugin, made);
  if (plugin.manifest["library"]) call_library(plugin, plugin, made);
  return made;
}

}  // namespace

std::string kind_name(PluginKind kind) {
  return std::array{"mode", "target", "backend", "language"}.at(static_cast<size_t>(kind));
}

const Contributions& Plugin::contributions() const {
  static std::mutex mutex;
  // Never destroyed: other threads may still be inside a plugin when the process exits.
  static auto& loaded = *new std::map<fs::path, Contributions>;
  const std::scoped_lock lock(mutex);
  if (!loaded.contains(folder)) loaded.emplace(folder, load_library(*this));
  return loaded.at(folder);
}

std::map<std::string, fs::path> plugin_folders(PluginKind kind) {
  Strings roots = split(environment_variable("OPSMITH_PLUGIN_PATH").value_or(""), ':');
  std::erase(roots, "");
  roots.insert(roots.begin(), resource_dir() / "plugins");
  std::map<std::string, fs::path> found;
  for (const std::string& entry : roots) {
    const fs::path root = fs::absolute(entry);
    if (!fs::is_directory(root)) throw InputError({entry}, "is in OPSMITH_PLUGIN_PATH, and is not a folder");
    if (fs::exists(root / "plugin.yaml")) {
      const Document manifest = Document::load(root / "plugin.yaml", "");
      if (manifest["kind"].text(kind_name(kind)) == kind_name(kind))
        add_plugin_folder(found, manifest["name"].text(), root);
    }
    std::error_code absent;
    for (const auto& child : fs::directory_iterator(root / (kind_name(kind) + "s"), absent)) {
      if (child.is_directory()) add_plugin_folder(found, child.path().filename(), child.path());
    }
  }
  return found;
}

Plugin find_plugin(PluginKind kind, const std::string& name) {
  const auto folders = plugin_folders(kind);
  const auto found = folders.find(name);
  if (found == folders.end()) throw InputError(unknown_name(kind_name(kind), name, keys_of(folders)));
  Plugin plugin = load_plugin(kind, found->second);
  if (plugin.name != name) plugin.manifest["name"].fail(fmt::format("the name must be the folder's, '{}'", name));
  return plugin;
}

Plugin load_plugin(PluginKind kind, const fs::path& folder) {
  const Document manifest = Document::load(folder / "plugin.yaml", kind_name(kind));
  return {kind, manifest["name"].text(), folder, manifest};
}

}  // namespace opsmith
