#pragma once

#include <optional>

#include "plugin/plugin.h"
#include "review/lint/source_checks.h"

namespace opsmith::review {

inline constexpr std::array plugin_kinds{PluginKind::mode, PluginKind::target, PluginKind::backend,
                                         PluginKind::language};

/// The kind of a plugin that lies in modes/, targets/ or backends/.
std::optional<PluginKind> kind_by_folder(const fs::path& folder);

/// The names of the plugins that this opsmith loads, and of their workflows' states.
PluginVocabulary loaded_vocabulary();

/// A file that is not a workflow adds nothing.
void learn_states(const fs::path& file, PluginVocabulary& vocabulary);

/// Reports what the plugin at `root / place` lacks, and adds its names to `vocabulary`. It runs none of its code.
void check_plugin(const fs::path& root, const fs::path& place, PluginVocabulary& vocabulary, Findings& findings);

}  // namespace opsmith::review
