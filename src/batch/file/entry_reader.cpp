#include "batch/file/entry_reader.h"

#include <fmt/core.h>

#include <algorithm>

#include "agent/config/backends.h"
#include "agent/support/options.h"
#include "engine/deliver/archive.h"
#include "plugin/mode.h"
#include "plugin/target.h"
#include "util/base/hash.h"
#include "util/data/json.h"
#include "util/fs/glob.h"
#include "util/fs/paths.h"
#include "workflow/workflow.h"

namespace opsmith::batch {
namespace {

constexpr size_t max_name_bytes = 100;

fs::path normal_folder(const fs::path& path) {
  // Symbolic links are not resolved, so that an operator keeps the name that the user gave it. But a ".." after a link
  // cannot be removed without resolving it.
  const bool climbs = std::ranges::contains(path, fs::path(".."));
  const fs::path normal = climbs ? fs::weakly_canonical(path) : path.lexically_normal();
  return normal.has_filename() && normal.filename() != "op.yaml" ? normal : normal.parent_path();
}

std::vector<fs::path> operator_folders(const Document& place, const fs::path& base) {
  const std::string pattern = expand_home(place.text());
  std::error_code ignored;
  std::vector<fs::path> folders =
      fs::exists(base / pattern, ignored) ? std::vector{base / pattern} : glob_paths(base, pattern, Braces::expand);
  if (folders.empty() || pattern.empty()) place.fail(fmt::format("'{}' matches nothing in {}", pattern, base.string()));
  std::ranges::transform(folders, folders.begin(), normal_folder);
  std::erase_if(folders, [&](const fs::path& folder) { return !fs::exists(folder / "op.yaml", ignored); });
  if (folders.empty()) place.fail(fmt::format("'{}' matches no folder that has an op.yaml", pattern));
  return folders;
}

/// A name becomes a folder, and must come back from JSON as it went in.
void require_job_name(const std::string& name, const Document& place) {
  const auto is_unfit = [](unsigned char byte) { return byte == '/' || std::iscntrl(byte) != 0; };
  if (name.empty() || name.size() > max_name_bytes || name[0] == '.' || std::ranges::any_of(name, is_unfit) ||
      parse_json(dump_json(name), "") != name) {
    place.fail(
        fmt::format("'{}' cannot name a job: a name is 1 to {} bytes of UTF-8, with no slash, no control "
                    "character and no dot at its start",
                    head(name, max_name_bytes), max_name_bytes));
  }
}

std::optional<double> number_if_given(const Document& value) {
  return value ? std::optional(value.number()) : std::nullopt;
}

}  // namespace

EntryReader::EntryReader(Document defaults, fs::path base) : defaults_(std::move(defaults)), base_(std::move(base)) {
  if (defaults_ && !defaults_.is_map()) defaults_.fail("'defaults' takes keys and values");
  for (const std::string key : {"op", "name"}) {
    if (defaults_[key]) defaults_[key].fail("'" + key + "' belongs to an item of 'ops', and has no default");
  }
}

Document EntryReader::setting(const Document& item, const std::string& key) const {
  return item[key] || !defaults_[key] ? item[key] : defaults_[key];
}

fs::path EntryReader::path_in(const Document& value) const {
  return value ? fs::weakly_canonical(base_ / expand_home(value.text())) : fs::path();
}

fs::path EntryReader::existing_path_in(const Document& value) const {
  fs::path path = path_in(value);
  if (value && !fs::exists(path)) value.fail(path.string() + " does not exist");
  return path;
}

Strings EntryReader::modes_of(const Document& item) {
  const Document place = setting(item, "mode");
  Strings modes;
  for (const std::string& mode : split(join(place.texts(), ","), ',')) modes.emplace_back(trim(mode));
  if (modes.empty()) place.fail("this operator has no 'mode': give one here, or in 'defaults'");
  for (const std::string& mode : modes) {
    if (is_new("mode " + mode)) blaming(place.where(), [&] { load_mode(mode); });
  }
  return modes;
}

std::string EntryReader::hardware_of(const Document& item) {
  const Document place = setting(item, "hw");
  std::string hw = fs::is_regular_file(path_in(place)) ? path_in(place).string() : place.text();
  if (place && is_new("hw " + hw)) blaming(place.where(), [&] { mfu::load_profile(hw); });
  return hw;
}

RosterFlags EntryReader::agents_of(const Document& item) const {
  const Document backend = setting(item, "backend");
  RosterFlags flags{.backend = backend.text(), .config = existing_path_in(setting(item, "config"))};
  if (backend) blaming(backend.where(), [&] { backend_plugin(flags.backend); });
  std::map<std::string, Document> options;
  for (const auto& option : item["options"].entries()) options.insert(option);
  // Options under `defaults` belong to the backend named there, so an item with another backend does not inherit them.
  if (defaults_["backend"].text(flags.backend) == flags.backend) {
    for (const auto& option : defaults_["options"].entries()) options.insert(option);
  }
  for (const auto& option : options) {
    if (!backend) option.second.fail("'options' need a 'backend': name it here, or in 'defaults'");
    flags.options.push_back(blaming(option.second.where(), [&] {
      return option.first + "=" +
             checked_option(backend_plugin(flags.backend), option.first, option.second.text(), base_);
    }));
  }
  return flags;
}

Amendments EntryReader::settings_of(const Document& item) {
  Amendments settings{.agents = agents_of(item),
                      .budget = {.dollars = number_if_given(setting(item, "max_dollars")),
                                 .hours = number_if_given(setting(item, "max_hours"))},
                      .sandbox = Json(setting(item, "sandbox").text("bubblewrap")).get<SandboxKind>(),
                      .archive = path_in(setting(item, "archive")),
                      .require_speed = setting(item, "require_speed").flag()};
  if (const Document spawns = setting(item, "max_spawns")) settings.budget.spawns = static_cast<int>(spawns.integer());
  if (!settings.archive.empty() && is_new("archive " + settings.archive.string()))
    blaming(setting(item, "archive").where(), [&] { require_archive(settings.archive); });
  return settings;
}

Entry EntryReader::common_part(const Document& item) {
  Entry entry{.priority = static_cast<int>(setting(item, "priority").integer()),
              .request = {.modes = modes_of(item),
                          .target = setting(item, "target").text("cpu"),
                          .kernel = existing_path_in(setting(item, "kernel")),
                          .hw = hardware_of(item),
                          .threads = static_cast<int>(setting(item, "threads").integer()),
                          .language = setting(item, "language").text(),
                          .settings = settings_of(item)}};
  RunRequest& request = entry.request;
  if (is_new("target " + request.target))
    blaming(setting(item, "target").where(), [&] { load_target(request.target); });
  if (!request.language.empty() && is_new("language " + request.language + " " + request.target))
    blaming(setting(item, "language").where(), [&] { load_target(request.target).language_named(request.language); });
  for (const auto& [mode, value] : setting(item, "workflow").entries()) {
    const fs::path file = existing_path_in(value);
    if (is_new("mode " + mode)) blaming(value.where(), [name = mode] { load_mode(name); });
    if (is_new("workflow " + file.string())) Workflow::load(file);
    if (std::ranges::contains(request.modes, mode)) request.workflows[mode] = file;
  }
  const RosterFlags& agents = request.settings.agents;
  std::string& hash = agent_hashes_[{agents.backend, agents.config, sha256_of_parts(agents.options)}];
  if (hash.empty())
    hash = blaming(setting(item, "backend").where(), [&] { return sha256(dump_json(choose_roster(agents))); });
  entry.agent = hash;
  return entry;
}

std::vector<Entry> EntryReader::read(const Document& item) {
  if (item.is_map() && !item["op"]) item.fail("this item lacks the key 'op'");
  const std::vector<fs::path> folders = operator_folders(item.is_map() ? item["op"] : item, base_);
  if (item["name"] && folders.size() > 1)
    item["name"].fail(fmt::format("one name cannot serve the {} operators that 'op' matches", folders.size()));
  std::vector<Entry> entries(folders.size(), common_part(item));
  for (size_t i = 0; i < folders.size(); ++i) {
    entries[i].request.op = folders[i];
    entries[i].name = item["name"].text(folders[i].filename());
    require_job_name(entries[i].name, item["name"]);
  }
  return entries;
}

}  // namespace opsmith::batch
