#include "review/lint/source_checks.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "review/lint/functions.h"
#include "review/lint/literal_uses.h"
#include "util/fs/paths.h"

namespace opsmith::review {
namespace {

/// Each folder of the core includes only from itself and those before it. A layer's own files follow its folders.
constexpr auto folder_order = std::to_array<std::string_view>({
    // clang-format off
    "util/base", "util/fs", "util/data", "util/proc", "util/source", "util",
    "op", "mfu", "evidence", "workflow", "plugin",
    "measure/cache", "measure/toolchain", "measure/truth", "measure/session", "measure/worker",
    "gates",  // after the worker, which records facts and may ask no gate
    "measure/lane", "measure",
    "knowledge",
    "agent/support", "agent/brief", "agent/program", "agent/config", "agent/turn", "agent",
    "engine/workspace", "engine/deliver", "engine/git", "engine/steps", "engine",
    "review/lint", "review/conformance", "review",
    "batch/file", "batch/output", "batch/plan", "batch/run", "batch/slurm", "batch",
    "report", "cli",
    // clang-format on
});
/// The library that plugins link with ends here.
constexpr std::string_view last_plugin_layer = "agent";
/// Untrusted, and built on its own.
constexpr std::string_view runner_layer = "runner";

bool is_layer(std::string_view folder) { return std::ranges::contains(folder_order, folder); }

bool comes_later(std::string_view folder, std::string_view than) {
  return is_layer(folder) && std::ranges::find(folder_order, folder) > std::ranges::find(folder_order, than);
}

/// The header's path inside the core, which starts with ".." if it lies outside.
fs::path included_place(const CppToken& include, const fs::path& from) {
  const fs::path header(include.contents());
  return (header.native().starts_with('.') ? from.parent_path() / header : header).lexically_normal();
}

/// The innermost folder of the order that holds `place`, or else its top folder.
std::string layer_of(const fs::path& place) {
  fs::path folder = place.relative_path().parent_path();
  while (!is_layer(folder.native()) && folder.has_parent_path()) folder = folder.parent_path();
  return folder;
}

std::string layer_fault(const std::string& own, const fs::path& header) {
  const std::string other = layer_of(header);
  if (other == ".." || other == "plugins" || other == "tests") return "the core includes nothing from outside itself";
  if (own == runner_layer) return is_layer(other) ? "the runner includes only its protocol" : "";
  return comes_later(other, own) ? fmt::format("{}/ comes after {}/", other, own) : "";
}

/// The build makes this list, in cmake/Headers.cmake.
bool is_public_header(const std::string& header) {
  static const Strings installed = split(read_file(resource_dir() / "public-headers.txt"), '\n');
  return std::ranges::contains(installed, header);
}

std::string plugin_include_fault(const std::string& header) {
  const std::string layer = layer_of(header);
  if (!is_layer(layer)) return "";
  if (comes_later(layer, last_plugin_layer))
    return fmt::format("a plugin sees only the folders up to {}/", last_plugin_layer);
  return is_public_header(header) ? "" : "it is not among the headers that are installed for plugins";
}

bool has_word(const LiteralUse& use, std::initializer_list<std::string_view> wanted) {
  return std::ranges::find_first_of(use.words, wanted) != use.words.end();
}

bool ends_with_word(const LiteralUse& use, std::string_view word) {
  return !use.words.empty() && use.words.back() == word;
}

bool is_name_of(const LiteralUse& use, std::initializer_list<std::string_view> owners) {
  return ends_with_word(use, "name") && use.words.size() > 1 && std::ranges::contains(owners, use.words.end()[-2]);
}

/// A state may share its name with an action or a status, so the other side decides. Uppercase states are
/// another system's, such as a scheduler's.
bool names_a_state(const LiteralUse& use, const PluginVocabulary& vocabulary) {
  if (vocabulary.states.contains(use.literal)) {
    const bool is_distinctive = use.literal.contains('_') && !has_word(use, {"status", "role", "key"});
    if (has_word(use, {"state", "next", "current", "to", "from", "goto", "start"})) return true;
    if (is_distinctive && use.kind == LiteralUse::Kind::comparison) return true;
  }
  const bool could_be_ours =
      use.literal.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-") == std::string::npos;
  return could_be_ours && (ends_with_word(use, "state") || is_name_of(use, {"state"}));
}

}  // namespace

void check_function_lengths(const SourceFile& file, int max_lines, Findings& findings) {
  for (const FunctionSpan& function : find_functions(file.tokens)) {
    const int lines = function.last_line - function.first_line + 1;
    if (lines <= max_lines) continue;
    findings.push_back({Check::god_function, file.name, function.first_line, "", function.name,
                        fmt::format("{} has {} lines, over the limit of {}", function.name, lines, max_lines)});
  }
}

void check_literals(const SourceFile& file, const PluginVocabulary& vocabulary, Findings& findings) {
  for (const LiteralUse& use : find_literal_uses(file.tokens)) {
    if (use.literal.empty()) continue;
    const auto report = [&](Check check, const std::string& detail) {
      findings.push_back({check, file.name, use.line, use.literal, "", detail});
    };
    if (names_a_state(use, vocabulary)) {
      report(Check::hardcoded_transition, fmt::format("the state '{}' is named in code; leave the order of work to the "
                                                      "workflow",
                                                      use.literal));
    }
    if (use.kind != LiteralUse::Kind::comparison) continue;
    if (is_name_of(use, {"plugin", "manifest", "mode", "target", "backend"})) {
      report(Check::plugin_name_branch,
             fmt::format("a plugin's name is compared with '{}'; read its manifest instead", use.literal));
    }
    const auto plugin = vocabulary.plugins.find(use.literal);
    if (plugin != vocabulary.plugins.end() && !ends_with_word(use, "key")) {
      report(Check::core_mode_leak, fmt::format("a value is compared with the {} '{}'; move the difference into that "
                                                "plugin",
                                                plugin->second, use.literal));
    }
  }
}

void check_core_includes(const SourceFile& file, const fs::path& place, Findings& findings) {
  for (const CppToken& token : file.tokens) {
    if (token.kind != CppToken::Kind::include) continue;
    const std::string header(token.contents());
    const std::string fault = layer_fault(layer_of(place), included_place(token, place));
    if (!fault.empty())
      findings.push_back(
          {Check::layer, file.name, token.line, header, "", fmt::format("includes {}: {}", header, fault)});
  }
}

void check_plugin_includes(const SourceFile& file, const std::vector<fs::path>& own_folders, Findings& findings) {
  for (const CppToken& token : file.tokens) {
    if (token.kind != CppToken::Kind::include) continue;
    const std::string header(token.contents());
    const auto has_it = [&](const fs::path& folder) {
      std::error_code unreadable;
      return fs::exists(folder / header, unreadable);
    };
    const std::string fault = plugin_include_fault(header);
    if (fault.empty() || std::ranges::any_of(own_folders, has_it)) continue;
    findings.push_back(
        {Check::layer, file.name, token.line, header, "", fmt::format("includes {}: {}", header, fault)});
  }
}

}  // namespace opsmith::review
