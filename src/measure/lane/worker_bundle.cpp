#include "measure/lane/worker_bundle.h"

#include <map>

#include "measure/toolchain/libraries.h"
#include "plugin/plugin.h"
#include "util/base/hash.h"
#include "util/fs/file_tree.h"
#include "util/fs/paths.h"
#include "util/proc/process.h"

namespace opsmith {
namespace {

/// Each file by its place in the bundle.
using BundleFiles = std::map<fs::path, fs::path>;

void add_to_bundle(const fs::path& place, const fs::path& path, BundleFiles& files) {
  if (path.filename().string().starts_with('.')) return;
  if (fs::is_regular_file(path)) files[place] = path;
  if (!fs::is_directory(path)) return;
  for (const auto& entry : fs::directory_iterator(path)) add_to_bundle(place / entry.path().filename(), entry, files);
}

BundleFiles own_bundle_files() {
  BundleFiles files;
  for (const auto& entry : fs::directory_iterator(resource_dir())) {
    const std::string name = entry.path().filename();
    if (!matches_any({"plugins", "briefs", "workflows"}, name)) add_to_bundle(name, entry, files);
  }
  for (const PluginKind kind : {PluginKind::target, PluginKind::language}) {
    for (const auto& [name, folder] : plugin_folders(kind))
      add_to_bundle(fs::path("plugins") / (kind_name(kind) + "s") / name, folder, files);
  }
  return files;
}

}  // namespace

std::string bundle_name() {
  Strings parts;
  for (const auto& [place, file] : own_bundle_files()) {
    parts.insert(parts.end(), {place, std::to_string(fs::file_size(file)),
                               std::to_string(fs::last_write_time(file).time_since_epoch().count())});
  }
  return sha256_of_parts(parts).substr(0, 20);
}

std::string pack_bundle() {
  BundleFiles files = own_bundle_files();
  for (const std::string& library : needed_libraries(resource_dir() / "opsmith-worker")) {
    const std::string name = fs::path(library).filename();
    if (!files.contains(name)) files[fs::path("system") / (name.starts_with("ld-") ? "loader" : name)] = library;
  }
  const TempDir links;
  for (const auto& [place, file] : files) {
    fs::create_directories((links.path() / place).parent_path());
    fs::create_symlink(fs::absolute(file), links.path() / place);
  }
  const RunResult packed =
      run_command({.argv = {"tar", "--create", "--dereference", "--use-compress-program=gzip -1", "--file=-", "."},
                   .environment = {{"PATH", environment_variable("PATH").value_or("/usr/bin:/bin")}},
                   .directory = links.path()},
                  {.max_output = size_t{1} << 30U});
  if (!packed.ok()) throw SurroundingsError("cannot pack the worker: " + tail(trim(packed.err), 500));
  return packed.out;
}

std::string release_fingerprint(const std::string& target) {
  const std::map<std::string, fs::path> targets = plugin_folders(PluginKind::target);
  BundleFiles files;
  for (const char* name : {"runner", "oracle"}) add_to_bundle(name, resource_dir() / name, files);
  if (targets.contains(target)) add_to_bundle("target", targets.at(target), files);
  for (const auto& [name, folder] : plugin_folders(PluginKind::language))
    add_to_bundle(fs::path("languages") / name, folder, files);
  Strings parts{OPSMITH_VERSION};
  for (const auto& [place, file] : files) {
    if (place.extension() != ".so") parts.insert(parts.end(), {place, read_file(file)});
  }
  return sha256_of_parts(parts);
}

}  // namespace opsmith
