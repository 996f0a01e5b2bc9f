#include "review/lint/lint.h"

#include <algorithm>
#include <tuple>

#include "review/lint/plugin_checks.h"
#include "review/lint/source_checks.h"
#include "util/fs/file_tree.h"

namespace opsmith::review {
namespace {

bool is_cpp_file(const fs::path& file) {
  static const std::set<fs::path> extensions{".c",   ".cc",  ".cpp", ".cxx", ".h",   ".hh", ".hpp",
                                             ".hxx", ".inc", ".cu",  ".cuh", ".asc", ".cl"};
  return extensions.contains(file.extension());
}

/// What lies under a root, by paths from it.
struct TreeSurvey {
  std::vector<fs::path> sources;
  std::vector<fs::path> plugins;
  std::vector<fs::path> workflows;
};

bool is_sample(const fs::path& place) {
  return is_within(place, "tests") || is_within(place, "examples") || is_within(place, "docs");
}

/// A folder in modes/, targets/ or backends/ is loaded as a plugin, even if it has lost its manifest.
bool is_plugin_folder(const fs::path& root, const fs::path& place) {
  return !is_sample(place) &&
         (fs::exists(root / place / "plugin.yaml") || (kind_by_folder(place) && !is_within(place, "src")));
}

TreeSurvey survey_tree(const fs::path& root) {
  TreeSurvey survey;
  if (fs::exists(root / "plugin.yaml")) survey.plugins.emplace_back(".");
  for (auto entry = fs::recursive_directory_iterator(root); entry != fs::end(entry); ++entry) {
    const fs::path place = entry->path().lexically_relative(root);
    std::error_code broken_link;
    const bool is_folder = entry->is_directory(broken_link);
    if (place.filename().native().starts_with('.') || (is_folder && fs::exists(entry->path() / "CMakeCache.txt"))) {
      entry.disable_recursion_pending();
    } else if (is_folder) {
      if (is_plugin_folder(root, place)) survey.plugins.push_back(place);
    } else if (entry->is_regular_file(broken_link)) {
      if (is_cpp_file(place)) survey.sources.push_back(place);
      if (place.parent_path() == "workflows") survey.workflows.push_back(place);
    }
  }
  return survey;
}

}  // namespace

LintResult lint(const fs::path& root, int max_function_lines) {
  if (!fs::is_directory(root)) throw InputError({root}, "is not a folder");
  const TreeSurvey survey = survey_tree(root);
  LintResult result{.files = survey.sources.size() + survey.plugins.size()};
  if (result.files == 0) throw InputError({root}, "holds no C++ file and no plugin, so nothing was checked");

  PluginVocabulary vocabulary = loaded_vocabulary();
  for (const fs::path& workflow : survey.workflows) learn_states(root / workflow, vocabulary);
  for (const fs::path& plugin : survey.plugins) check_plugin(root, plugin, vocabulary, result.findings);

  const fs::path core = fs::is_directory(root / "src") ? "src" : ".";
  for (const fs::path& place : survey.sources) {
    const std::string text = read_file(root / place);
    const SourceFile file{place, cpp_tokens(text)};
    check_function_lengths(file, max_function_lines, result.findings);
    const auto holds_it = [&](const fs::path& plugin) { return is_within(place, plugin); };
    if (const auto plugin = std::ranges::find_if(survey.plugins, holds_it); plugin != survey.plugins.end()) {
      check_plugin_includes(file, {root / *plugin, root / place.parent_path()}, result.findings);
    } else if (is_within(place, core) && !is_sample(place) && !is_within(place, "plugins")) {
      check_literals(file, vocabulary, result.findings);
      check_core_includes(file, place.lexically_relative(core), result.findings);
    }
  }
  std::ranges::stable_sort(result.findings, {}, [](const Finding& it) { return std::tie(it.file, it.line); });
  return result;
}

}  // namespace opsmith::review
