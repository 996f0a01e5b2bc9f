#include "plugin/mode.h"

#include <fmt/core.h>

#include <algorithm>

#include "util/base/log.h"
#include "util/data/json.h"
#include "util/fs/paths.h"

namespace opsmith {
namespace {

constexpr const char* kernel_product = "kernel";

fs::path own_or_installed(const fs::path& own, const fs::path& installed) {
  return fs::exists(own) ? own : resource_dir() / installed;
}

/// The plugins that `load_plugin` accepts, so that one broken mode does not break the others.
std::vector<Plugin> readable_mode_plugins() {
  std::vector<Plugin> plugins;
  for (const auto& [name, folder] : plugin_folders(PluginKind::mode)) {
    try {
      plugins.push_back(load_plugin(PluginKind::mode, folder));
    } catch (const InputError& error) {
      log::debug("the mode {} is left out: {}", name, error.what());
    }
  }
  return plugins;
}

/// The mode whose library makes what `delivers` names. An installed one wins, so adding a plugin changes no other.
Plugin find_lender(const Document& delivers) {
  std::vector<Plugin> lenders;
  Strings known{kernel_product};
  for (Plugin& plugin : readable_mode_plugins()) {
    const Document product = plugin.manifest["delivers"];
    if (!product || !plugin.manifest["library"]) continue;
    known.push_back(product.text());
    if (product.text() != delivers.text()) continue;
    if (is_within(plugin.folder, resource_dir())) return std::move(plugin);
    lenders.push_back(std::move(plugin));
  }
  if (lenders.empty()) delivers.fail(unknown_name("product", delivers.text(), known));
  if (lenders.size() > 1) {
    delivers.fail(fmt::format("both {} and {} have a library that delivers {}, so this mode must name its own",
                              lenders[0].name, lenders[1].name, delivers.text()));
  }
  return std::move(lenders.front());
}

/// One that `options` has already stays as it is.
void add_declared_options(const Document& manifest, std::vector<ModeOption>& options) {
  for (const auto& [name, entry] : manifest["options"].entries()) {
    if (std::ranges::contains(options, name, &ModeOption::name)) continue;
    const bool is_path = entry["path"].flag();
    options.push_back({.name = name,
                       .value_name = entry["value"].text(is_path ? "PATH" : "TEXT"),
                       .help = entry["help"].text(),
                       .required = entry["required"].flag(),
                       .many = entry["many"].flag(),
                       .is_path = is_path});
  }
}

void read_product(const Document& manifest, Mode& mode) {
  if (manifest["delivers"].text(kernel_product) == kernel_product) return;
  mode.delivers = manifest["delivers"].text();
  for (const char* about_kernels : {"gates", "starts_from", "direction"}) {
    if (manifest[about_kernels])
      manifest[about_kernels].fail(fmt::format("a mode that delivers {} has no `{}`", *mode.delivers, about_kernels));
  }
  if (mode.library_owner) return;
  mode.library_owner = find_lender(manifest["delivers"]);
  add_declared_options(mode.library_owner->manifest, mode.options);
}

/// The mode's code, once it is known to fit the manifest.
const Contributions& code_of(const Mode& mode) {
  static const Contributions none;
  if (!mode.library_owner) return none;
  const Contributions& code = mode.library_owner->contributions();
  const Document library = mode.library_owner->manifest["library"];
  if (mode.delivers && !code.product)
    library.fail(fmt::format("the mode delivers {}, so its library must set `product`", *mode.delivers));
  if (!mode.delivers && code.product) library.fail("the library sets `product`, so the manifest needs `delivers`");
  for (const Action& action : code.actions) {
    // That a workflow accepts only after `finalize` would prove nothing if a mode could redefine it for kernels.
    const bool is_reserved = mode.delivers ? action.name == actions::route : core_actions().contains(action.name);
    if (is_reserved || std::ranges::count(code.actions, action.name, &Action::name) > 1)
      library.fail(fmt::format("there is already an action named '{}'", action.name));
    if (!action.perform) library.fail(fmt::format("the action '{}' has no `perform`", action.name));
  }
  return code;
}

}  // namespace

fs::path Mode::brief_file(const std::string& name) const {
  const fs::path relative = fs::path("briefs") / (name + ".md");
  return own_or_installed(folder / relative, relative);
}

ModeOptions Mode::own_options(const ModeOptions& given) const {
  ModeOptions own;
  for (const ModeOption& option : options) {
    if (!given.contains(option.name)) continue;
    for (const std::string& value : given.at(option.name)) {
      if (value.empty()) continue;  // as from a shell's variable that is not set
      own[option.name].push_back(option.is_path ? fs::weakly_canonical(fs::absolute(value)).string() : value);
    }
  }
  return own;
}

void Mode::check_options(const ModeOptions& own) const {
  for (const ModeOption& option : options) {
    const Strings values = own.contains(option.name) ? own.at(option.name) : Strings{};
    if (option.required && values.empty())
      throw InputError(fmt::format("{} needs --{} {}. {}", name, option.name, option.value_name, option.help));
    if (!option.many && values.size() > 1) throw InputError(fmt::format("{} takes one --{}", name, option.name));
    for (const std::string& value : values) {
      if (option.is_path && !fs::exists(value))
        throw InputError({value}, fmt::format("is given as --{}, and does not exist", option.name));
    }
  }
  if (delivers) product()->check_options(*manifest, own);
}

const Product* Mode::product() const { return delivers ? code_of(*this).product.get() : nullptr; }

const Action* Mode::own_action(const std::string& name) const {
  const std::vector<Action>& own = code_of(*this).actions;
  const auto found = std::ranges::find(own, name, &Action::name);
  return found == own.end() ? nullptr : &*found;
}

ActionResults Mode::action_results() const {
  ActionResults all = core_actions();
  for (const Action& action : code_of(*this).actions) all[action.name] = action.results;
  return all;
}

Mode read_mode(const Plugin& plugin) {
  const Document& manifest = plugin.manifest;
  const std::string workflow = manifest["workflow"].text();
  Mode mode{.name = plugin.name,
            .description = manifest["description"].text(),
            .folder = plugin.folder,
            .workflow = own_or_installed(plugin.folder / workflow, fs::path("workflows") / workflow),
            .task = manifest["task"].text(manifest["description"].text()),
            .needs_kernel = manifest["starts_from"].text() == "kernel",
            .manifest = manifest};
  if (!fs::exists(mode.workflow)) {
    manifest["workflow"].fail(
        fmt::format("'{}' is neither in the plugin's folder nor among the installed workflows", workflow));
  }
  if (manifest["direction"]) mode.direction = manifest["direction"].json().get<Direction>();
  if (manifest["library"]) mode.library_owner = plugin;
  add_declared_options(manifest, mode.options);
  read_product(manifest, mode);
  return mode;
}

Mode load_mode(const std::string& name) { return read_mode(find_plugin(PluginKind::mode, name)); }

Mode load_kernel_mode(const std::string& name) {
  Mode mode = load_mode(name);
  if (mode.delivers) throw InputError(fmt::format("{} delivers {}, so it judges no kernel", name, *mode.delivers));
  return mode;
}

std::vector<Mode> readable_modes() {
  std::vector<Mode> modes;
  for (const Plugin& plugin : readable_mode_plugins()) {
    try {
      modes.push_back(read_mode(plugin));
    } catch (const InputError& error) {
      log::debug("the mode {} is left out: {}", plugin.name, error.what());
    }
  }
  return modes;
}

}  // namespace opsmith
