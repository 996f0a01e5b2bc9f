#pragma once

#include <memory>
#include <string>
#include <vector>

#include "plugin/action.h"
#include "plugin/backend.h"
#include "plugin/gate.h"
#include "plugin/interface.h"
#include "plugin/product.h"
#include "plugin/profiler.h"
#include "util/data/document.h"

namespace opsmith {

enum class PluginKind { mode, target, backend, language };

/// "mode", "target", "backend" or "language". Its manifest's schema is <that>.schema.json.
std::string kind_name(PluginKind kind);

/// What a plugin's code adds.
struct Contributions {
  std::vector<Gate> gates;
  std::unique_ptr<Backend> backend;
  std::vector<Action> actions;       ///< of a mode
  std::unique_ptr<Product> product;  ///< of a mode that delivers no kernel
  std::shared_ptr<const Language> language;
  // For a target with a device; see plugin/device.h.
  std::shared_ptr<const Profiler> profiler;
  Strings boilerplate;
};

/// A folder with a valid plugin.yaml.
struct Plugin {
  PluginKind kind;
  std::string name;
  fs::path folder;
  Document manifest;

  /// Loads the manifest's `library` on first use, and keeps it for the life of the process. An installed plugin whose
  /// `serves` names a section of this manifest adds what its own library makes of that.
  const Contributions& contributions() const;
};

/// Every folder of this kind, by name: those installed, then those under OPSMITH_PLUGIN_PATH, whose
/// entries hold modes/, targets/, backends/ and languages/ or are one plugin. Two of one name are an InputError.
std::map<std::string, fs::path> plugin_folders(PluginKind kind);

/// Reads only the one manifest. An unknown name is an InputError that suggests the near one.
Plugin find_plugin(PluginKind kind, const std::string& name);

Plugin load_plugin(PluginKind kind, const fs::path& folder);

}  // namespace opsmith

/// The entry point of a plugin's library.
extern "C" __attribute__((visibility("default"))) void opsmith_plugin_v1(const opsmith::Plugin& plugin,
                                                                         opsmith::Contributions& out);
