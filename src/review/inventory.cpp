#include "review/inventory.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>

#include "util/data/document.h"
#include "util/data/json.h"
#include "util/fs/glob.h"
#include "util/fs/paths.h"

namespace opsmith::review {
namespace {

/// A root is a path from the inventory's folder, and may start with a $VARIABLE. Nothing if that is unset.
std::optional<fs::path> expand_root(const std::string& root, const fs::path& base) {
  static const RE2 variable(R"((?:~|\$\{?(\w+)\}?)(/.*)?)");
  std::string name;
  std::string rest;
  if (!RE2::FullMatch(root, variable, &name, &rest)) return base / root;
  const auto value = environment_variable(name.empty() ? "HOME" : name);
  return value ? std::optional<fs::path>(*value + rest) : std::nullopt;
}

Strings files_that_fit(const fs::path& root, const std::string& pattern) {
  if (fs::is_regular_file(root / pattern)) return {root / pattern};
  Strings files;
  for (const fs::path& match : glob_paths(root, pattern)) {
    if (fs::is_regular_file(match)) files.push_back(match);
  }
  return files;
}

InventoryItem look_for(const Document& entry, const std::string& root, const fs::path& base) {
  InventoryItem item{.group = entry["group"].text(), .name = entry["name"].text(), .file = entry["file"].text()};
  const RE2 pattern("(?m)" + entry["pattern"].text(), RE2::Quiet);
  if (!pattern.ok()) entry["pattern"].fail("not a regular expression: " + replace_all(pattern.error(), "(?m)", ""));
  if (RE2::PartialMatch("", pattern)) entry["pattern"].fail("fits even an empty file, and so proves nothing");
  const auto folder = expand_root(root, base);
  if (!folder) {
    item.problem = fmt::format("the variable in '{}' is not set", root);
    return item;
  }
  item.problem = "no such file";
  item.file = (*folder / item.file).lexically_normal();
  for (const std::string& file : files_that_fit(*folder, entry["file"].text())) {
    const std::string text = replace_all(read_file(file), "\r\n", "\n");
    re2::StringPiece match;
    if (pattern.Match(text, 0, text.size(), RE2::UNANCHORED, &match, 1)) {
      // A pattern that starts with ^\s* also takes the empty lines above.
      const std::string_view shown = trim({match.data(), match.size()});
      const auto line = 1 + std::count(text.begin(), text.begin() + (shown.data() - text.data()), '\n');
      return {item.group, item.name, true, fs::path(file).lexically_normal(), static_cast<int>(line), ""};
    }
    item.problem = "nothing fits " + entry["pattern"].text();
  }
  return item;
}

}  // namespace

OPSMITH_DEFINE_JSON(InventoryItem, group, name, found, file, line, problem)

std::vector<InventoryItem> take_inventory(const fs::path& file, const std::map<std::string, std::string>& roots) {
  const Document inventory = Document::load(file, "inventory");
  const auto entries = (inventory.is_list() ? inventory : inventory["entries"]).items();
  if (entries.empty()) inventory.fail("lists nothing, and so proves nothing");
  Strings used_roots;
  std::vector<InventoryItem> items;
  for (const Document& entry : entries) {
    const std::string root = used_roots.emplace_back(entry["root"].text("."));
    items.push_back(roots.contains(root) ? look_for(entry, roots.at(root), "")
                                         : look_for(entry, inventory["roots"][root].text(root), file.parent_path()));
  }
  for (const auto& [name, path] : roots) {
    if (!std::ranges::contains(used_roots, name)) throw InputError({file}, unknown_name("root", name, used_roots));
  }
  return items;
}

}  // namespace opsmith::review
