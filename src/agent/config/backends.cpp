#include "agent/config/backends.h"

#include <map>
#include <mutex>

#include "agent/program/program.h"

namespace opsmith {
namespace {

struct LoadedBackend {
  Plugin plugin;
  std::unique_ptr<Backend> program;
};

const LoadedBackend& loaded_backend(const std::string& name) {
  static std::mutex mutex;
  static std::map<std::string, LoadedBackend> loaded;
  const std::scoped_lock lock(mutex);
  if (!loaded.contains(name)) {
    const Plugin plugin = find_plugin(PluginKind::backend, name);
    loaded.emplace(name, LoadedBackend{plugin, plugin.manifest["spawn"] ? make_program_backend(plugin) : nullptr});
  }
  return loaded.at(name);
}

}  // namespace

const Plugin& backend_plugin(const std::string& name) { return loaded_backend(name).plugin; }

const Backend& backend_code(const std::string& name) {
  const LoadedBackend& loaded = loaded_backend(name);
  const auto& code = loaded.program ? loaded.program : loaded.plugin.contributions().backend;
  if (!code) loaded.plugin.manifest.fail("a backend needs `spawn`, or a `library` that contributes a backend");
  return *code;
}

}  // namespace opsmith
