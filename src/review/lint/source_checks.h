#pragma once

#include <map>
#include <set>
#include <string>

#include "review/lint/finding.h"
#include "util/source/cpp_tokens.h"

namespace opsmith::review {

/// The names that the core must not branch on.
struct PluginVocabulary {
  std::map<std::string, std::string> plugins;  ///< each name's kind
  std::set<std::string> states;
};

struct SourceFile {
  std::string name;  ///< from the root
  std::vector<CppToken> tokens;
};

void check_function_lengths(const SourceFile& file, int max_lines, Findings& findings);

/// CORE_MODE_LEAK, PLUGIN_NAME_BRANCH and FSM_HARDCODED_TRANSITION.
void check_literals(const SourceFile& file, const PluginVocabulary& vocabulary, Findings& findings);

/// `place` is the file's path inside the core.
void check_core_includes(const SourceFile& file, const fs::path& place, Findings& findings);

/// A plugin may include only those headers of the core that are installed. One that lies under any of `own_folders`
/// is the plugin's own, whatever its name.
void check_plugin_includes(const SourceFile& file, const std::vector<fs::path>& own_folders, Findings& findings);

}  // namespace opsmith::review
