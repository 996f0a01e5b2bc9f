#include "engine/workspace/pins.h"

#include <fmt/core.h>

#include "plugin/mode.h"
#include "util/base/hash.h"

namespace opsmith {
namespace {

/// Markdown is left out because no verdict depends on it, and the workflow because the workspace has its own copy.
std::string plugin_sha256(const fs::path& folder, const fs::path& workflow) {
  FileTree hashes;
  for (auto entry = fs::recursive_directory_iterator(folder, fs::directory_options::follow_directory_symlink);
       entry != fs::end(entry); ++entry) {
    const fs::path& path = entry->path();
    if (path.filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (entry->is_regular_file() && path.extension() != ".md" && path != workflow) {
      hashes[path.lexically_relative(folder)] = sha256(read_file(path));
    }
  }
  return tree_sha256(hashes);
}

}  // namespace

std::map<std::string, std::string> current_pins(const Job& job) {
  std::map<std::string, std::string> pins;
  pins["target " + job.target] = plugin_sha256(find_plugin(PluginKind::target, job.target).folder, {});
  if (job.language)
    pins["language " + *job.language] = plugin_sha256(find_plugin(PluginKind::language, *job.language).folder, {});
  for (const PlannedPhase& phase : job.phases) {
    const Mode mode = load_mode(phase.mode);
    pins["mode " + mode.name] = plugin_sha256(mode.folder, mode.workflow);
    if (mode.library_owner && mode.library_owner->name != mode.name) {
      const Mode lender = read_mode(*mode.library_owner);
      pins["mode " + lender.name] = plugin_sha256(lender.folder, lender.workflow);
    }
  }
  return pins;
}

void pin_new_plugins(Job& job) { job.plugins.merge(current_pins(job)); }

void require_pinned_plugins(const Job& job) {
  for (const auto& [plugin, hash] : current_pins(job)) {
    // Release 0.1 noted no hash for a mode that lends its library.
    if (job.plugins.contains(plugin) && job.plugins.at(plugin) != hash) {
      throw SurroundingsError(
          fmt::format("the {} has changed since this run began. Put it back, or resume with --accept-changes", plugin));
    }
  }
}

}  // namespace opsmith
