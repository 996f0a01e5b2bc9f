#include "review/lint/plugin_checks.h"

#include <fmt/core.h>
#include <re2/re2.h>
#include <unistd.h>

#include <algorithm>

#include "plugin/mode.h"
#include "util/base/log.h"
#include "workflow/workflow.h"

namespace opsmith::review {
namespace {

/// In a checkout, a library is still the sources that it will be built from.
bool sources_have(const fs::path& folder, const std::string& token) {
  return std::ranges::any_of(fs::directory_iterator(folder), [&](const fs::path& file) {
    if (file.extension() != ".cpp") return false;
    const std::string text = read_file(file);
    return std::ranges::contains(cpp_tokens(text), token, &CppToken::text);
  });
}

bool has_library_source(const fs::path& folder) { return sources_have(folder, "opsmith_plugin_v1"); }

/// Only a library knows its actions. Of one that is not built yet, the sources must at least spell each name.
void check_actions(const Mode& mode, const Workflow& workflow) {
  const std::optional<Plugin>& owner = mode.library_owner;
  const bool is_unbuilt = owner && !fs::exists(owner->folder / owner->manifest["library"].text());
  if (!is_unbuilt) return workflow.require_actions(mode.action_results());
  for (const State& state : workflow.states()) {
    if (state.kind != State::Kind::action || core_actions().contains(state.action)) continue;
    if (!sources_have(owner->folder, '"' + state.action + '"'))
      throw InputError(state.where, fmt::format("no source of the library names the action '{}'", state.action));
  }
}

class PluginInspector {
 public:
  PluginInspector(fs::path root, const fs::path& place, PluginVocabulary& vocabulary, Findings& findings)
      : root_(std::move(root)),
        folder_(fs::canonical(root_ / place)),
        manifest_name_((place / "plugin.yaml").lexically_normal()),
        name_(folder_.filename()),
        vocabulary_(vocabulary),
        findings_(findings) {}

  void inspect() {
    attempt("manifest", [&] {
      const Plugin plugin = load();
      check_files(plugin);
      if (plugin.kind == PluginKind::mode) attempt("workflow", [&] { check_mode(plugin); });
      if (plugin.kind == PluginKind::backend && !plugin.manifest["library"] && !plugin.manifest["spawn"])
        report("library", 1, "a backend needs `spawn` or a `library`");
    });
  }

 private:
  void report(const std::string& lacks, int line, const std::string& detail) {
    findings_.push_back({Check::plugin_incomplete, manifest_name_, line, name_, lacks, detail});
  }

  /// The loaders know what a kind requires, and say it by throwing.
  void attempt(const std::string& lacks, const std::function<void()>& work) {
    try {
      work();
    } catch (const InputError& error) {
      const std::string message = replace_all(error.what(), folder_.native() + "/", "");
      int line = 1;
      std::string cause = message;
      RE2::FullMatch(message, R"((?s)plugin\.yaml:(\d+): (.*))", &line, &cause);
      report(lacks, line, cause);
    }
  }

  Plugin load() {
    const std::optional<PluginKind> placed_as = kind_by_folder(folder_);
    if (placed_as) vocabulary_.plugins[name_] = kind_name(*placed_as);
    const Document manifest = Document::load(folder_ / "plugin.yaml", "");
    const auto* const named = std::ranges::find(plugin_kinds, manifest["kind"].text(), kind_name);
    if (!placed_as && named == plugin_kinds.end()) manifest["kind"].fail("`kind` must be mode, target or backend");
    Plugin plugin = load_plugin(placed_as ? *placed_as : *named, folder_);
    if (placed_as && plugin.name != name_)
      report("name", plugin.manifest["name"].where().line, fmt::format("the name must be the folder's, '{}'", name_));
    vocabulary_.plugins[name_ = plugin.name] = kind_name(plugin.kind);
    return plugin;
  }

  void require_file(const Document& name, const std::string& what, int access_mode = R_OK) {
    if (!name || access((folder_ / name.text()).c_str(), access_mode) == 0) return;
    report(
        name.text(), name.where().line,
        fmt::format("the {} '{}' is missing{}", what, name.text(), access_mode == X_OK ? ", or not executable" : ""));
  }

  void check_files(const Plugin& plugin) {
    const Document& manifest = plugin.manifest;
    if (!has_library_source(folder_)) require_file(manifest["library"], "library");
    for (const Document& gate : manifest["gates"].items()) require_file(gate["run"], "gate script", X_OK);
    require_file(manifest["calibration"]["source"], "calibration source");
    require_file(manifest["inventory"], "inventory");
  }

  /// What the tree has under workflows/ and briefs/ will be installed with it, and so wins.
  void check_mode(const Plugin& plugin) {
    const std::string file = plugin.manifest["workflow"].text();
    const bool is_the_trees = !fs::exists(folder_ / file) && fs::exists(root_ / "workflows" / file);
    Mode mode = is_the_trees ? Mode{.folder = folder_, .workflow = root_ / "workflows" / file} : read_mode(plugin);
    if (plugin.manifest["library"]) mode.library_owner = plugin;
    learn_states(mode.workflow, vocabulary_);
    const Workflow workflow = Workflow::load(mode.workflow);
    check_actions(mode, workflow);
    workflow.require_briefs([&](const std::string& brief) {
      return fs::exists(mode.brief_file(brief)) || fs::exists(root_ / "briefs" / (brief + ".md"));
    });
  }

  fs::path root_;
  fs::path folder_;
  std::string manifest_name_;
  std::string name_;
  PluginVocabulary& vocabulary_;
  Findings& findings_;
};

}  // namespace

std::optional<PluginKind> kind_by_folder(const fs::path& folder) {
  for (const PluginKind kind : plugin_kinds) {
    if (folder.parent_path().filename() == kind_name(kind) + "s") return kind;
  }
  return std::nullopt;
}

PluginVocabulary loaded_vocabulary() {
  PluginVocabulary vocabulary;
  for (const PluginKind kind : plugin_kinds) {
    for (const std::string& name : keys_of(plugin_folders(kind))) vocabulary.plugins[name] = kind_name(kind);
  }
  for (const std::string& name : keys_of(plugin_folders(PluginKind::mode))) {
    try {
      learn_states(load_mode(name).workflow, vocabulary);
    } catch (const InputError& error) {
      log::warn("the states of mode {} are not known: {}", name, error.what());
    }
  }
  return vocabulary;
}

void learn_states(const fs::path& file, PluginVocabulary& vocabulary) {
  try {
    for (const auto& [name, state] : Document::load(file, "")["states"].entries()) vocabulary.states.insert(name);
  } catch (const InputError& error) {
    log::debug("not a workflow: {}", error.what());
  }
}

void check_plugin(const fs::path& root, const fs::path& place, PluginVocabulary& vocabulary, Findings& findings) {
  PluginInspector(root, place, vocabulary, findings).inspect();
}

}  // namespace opsmith::review
