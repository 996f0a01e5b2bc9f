#include "plugin/mode.h"

#include <fmt/core.h>

#include "util/data/json.h"
#include "util/fs/paths.h"

namespace opsmith {
namespace {

fs::path own_or_installed(const fs::path& own, const fs::path& installed) {
  return fs::exists(own) ? own : resource_dir() / installed;
}

}  // namespace

fs::path Mode::brief_file(const std::string& name) const {
  const fs::path relative = fs::path("briefs") / (name + ".md");
  return own_or_installed(folder / relative, relative);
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
            .delivers_lessons = manifest["delivers"].text() == "lessons"};
  for (const auto& [name, words] : manifest["topics"].entries()) mode.topics.emplace_back(name, words.text());
  for (const char* key : {"gates", "library", "starts_from", "direction", "topics"}) {
    if (manifest[key] && mode.delivers_lessons != (key == std::string("topics")))
      manifest[key].fail(
          fmt::format("a mode that delivers {} has no `{}`", manifest["delivers"].text("a kernel"), key));
  }
  if (!fs::exists(mode.workflow)) {
    manifest["workflow"].fail(
        fmt::format("'{}' is neither in the plugin's folder nor among the installed workflows", workflow));
  }
  if (manifest["direction"]) mode.direction = manifest["direction"].json().get<Direction>();
  return mode;
}

Mode load_mode(const std::string& name) { return read_mode(find_plugin(PluginKind::mode, name)); }

Mode load_kernel_mode(const std::string& name) {
  Mode mode = load_mode(name);
  if (mode.delivers_lessons) throw InputError(name + " delivers lessons, and `opsmith kb scan` judges those");
  return mode;
}

}  // namespace opsmith
