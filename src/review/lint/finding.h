#pragma once

#include <array>
#include <string>
#include <vector>

#include "util/data/json_fwd.h"
#include "util/fs/files.h"

namespace opsmith::review {

enum class Check { core_mode_leak, plugin_name_branch, god_function, plugin_incomplete, hardcoded_transition, layer };

struct CheckText {
  const char* name;
  const char* rule;
};

/// In the order of Check.
inline constexpr std::array<CheckText, 6> check_texts{{
    {"CORE_MODE_LEAK", "The core compares a value with the name of a mode, target or backend."},
    {"PLUGIN_NAME_BRANCH", "The core compares a plugin's name with a literal."},
    {"GOD_FUNCTION", "A function is too long."},
    {"PLUGIN_REGISTRY_INCOMPLETE", "A plugin lacks something that its kind requires."},
    {"FSM_HARDCODED_TRANSITION", "The core compares or assigns a state by a literal name."},
    {"LAYER_VIOLATION", "An include goes against the order of the folders."},
}};

/// A baseline knows it by check, file, mode and func, so moving lines changes nothing.
struct Finding {
  Check check;
  std::string file;  ///< from the root
  int line = 1;
  std::string mode;  ///< the name at fault: a literal, an included header or a plugin
  std::string func;  ///< a function, or what a plugin lacks
  std::string detail;

  const char* check_name() const { return check_texts.at(static_cast<size_t>(check)).name; }
};
using Findings = std::vector<Finding>;

Json findings_json(const Findings& findings);
std::string findings_text(const Findings& findings);
/// SARIF 2.1.0. `root` is put before each file, so that a code review finds it from the current folder.
Json findings_sarif(const Findings& findings, const fs::path& root);

}  // namespace opsmith::review
