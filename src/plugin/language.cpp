#include "plugin/language.h"

#include <algorithm>

#include "op/header.h"
#include "plugin/plugin.h"

namespace opsmith {
namespace {

Stage read_stage(const Document& entry) {
  const Stage::Scope scope = entry["scope"].text() == "tree" ? Stage::Scope::tree : Stage::Scope::file;
  if (scope == Stage::Scope::tree && entry["precompile"])
    entry["precompile"].fail("only a stage that compiles one file at a time can precompile its includes");
  return {.name = entry["name"].text(),
          .sources = entry["sources"].texts(),
          .command = entry["command"].texts(),
          .precompile = entry["precompile"].texts(),
          .linked = entry["linked"].flag(true),
          .scope = scope};
}

void add_allowed_symbols(const Document& manifest, Strings& symbols) {
  for (const auto& [group, patterns] : manifest["allowed_symbols"].entries()) symbols.append_range(patterns.texts());
}

}  // namespace

Compiler read_compiler(const Plugin& plugin) {
  const Document& manifest = plugin.manifest;
  return {manifest["toolchain"].texts(), manifest["flags"].texts(), manifest["sanitizer_flags"].texts()};
}

Language::Language(const Plugin& plugin)
    : name(plugin.name), folder(plugin.folder), brief(plugin.manifest["brief"].text()) {
  for (const Document& entry : plugin.manifest["stages"].items()) stages.push_back(read_stage(entry));
  if (plugin.kind == PluginKind::language) compiler = read_compiler(plugin);
  if (const Document shown = plugin.manifest["support"]) {
    for (auto& [file, text] : read_tree(folder / shown.text())) support[".language/" + file] = std::move(text);
  }
  if (const Document other = plugin.manifest["allowed_symbols_of"])
    add_allowed_symbols(find_plugin(PluginKind::target, other.text()).manifest, allowed_symbols);
  add_allowed_symbols(plugin.manifest, allowed_symbols);
  interpreter = {plugin.manifest["interpreter"]["targets"].texts(), plugin.manifest["interpreter"]["command"].texts()};
}

FileTree Language::bindings(const Operator& op, Direction direction, Dtype dtype) const {
  return {{"op.h", kernel_header(op, direction, dtype)}};
}

std::vector<CppToken> Language::tokens(std::string_view source) const { return cpp_tokens(source); }

bool Language::is_used_by(const FileTree& kernel) const {
  return std::ranges::any_of(kernel, [&](const auto& file) { return compiles(file.first); });
}

FileTree Language::stage_files(const FileTree& /*kernel*/, const Target& /*target*/,
                               const BuildPurpose& /*purpose*/) const {
  return support;
}

StageProducts Language::keep(FileTree made, const FileTree& /*kernel*/, const Target& /*target*/) const {
  return {std::move(made)};
}

bool Language::compiles(const std::string& file) const {
  return std::ranges::any_of(stages, [&](const Stage& stage) { return matches_any(stage.sources, file); });
}

}  // namespace opsmith
