#include "batch/file/batch_file.h"

#include <fmt/core.h>

#include <map>

#include "batch/file/entry_reader.h"
#include "measure/lane/lane_address.h"
#include "util/data/json.h"

namespace opsmith::batch {
namespace {

int minutes_of_day(const Document& deadline) {
  const std::string text = deadline.text();
  if (!matches_any({"@([0-9]|[01][0-9]|2[0-3]):[0-5][0-9]"}, text))
    deadline.fail(fmt::format("'deadline' is a time of day such as 06:30, not '{}'", head(text, 60)));
  const Strings parts = split(text, ':');
  return static_cast<int>(*parse_integer(parts[0]) * 60 + *parse_integer(parts[1]));
}

Strings read_lanes(const Document& lanes) {
  if (!lanes) return {"local"};
  Strings addresses;
  for (const Document& lane : lanes.is_list() ? lanes.items() : std::vector{lanes})
    blaming(lane.where(), [&] { add_lane(addresses, lane.text()); });
  return addresses;
}

SlurmSettings read_slurm(const Document& slurm) {
  for (const Document& option : slurm["options"].items()) {
    if (!matches_any({"--?*"}, option.text())) option.fail("write each option of sbatch as --name or --name=value");
    if (matches_any({"--@(array|job-name|gres|wrap|wait|clusters)?(=*)"}, option.text()))
      option.fail("opsmith must be left in charge of this option of sbatch");
  }
  return {static_cast<int>(slurm["tasks"].integer(SlurmSettings{}.tasks)), slurm["gres"].text(),
          slurm["options"].texts()};
}

std::vector<Entry> read_entries(const Document& file, const fs::path& base) {
  EntryReader reader(file["defaults"], base);
  std::vector<Entry> entries;
  std::map<std::string, int> lines;
  for (const Document& item : file["ops"].items()) {
    for (Entry& entry : reader.read(item)) {
      const auto [first, is_new] = lines.emplace(entry.name, item.where().line);
      if (!is_new) {
        item.fail(fmt::format("two jobs have the name '{}'; the first is from line {}. Give one a 'name'", entry.name,
                              first->second));
      }
      if (entries.size() == BatchFile::max_entries)
        item.fail(fmt::format("a batch has at most {} operators", BatchFile::max_entries));
      entries.push_back(std::move(entry));
    }
  }
  return entries;
}

}  // namespace

void to_json(Json& json, const Entry& entry) {
  const RunRequest& request = entry.request;
  const Amendments& settings = request.settings;
  json = {{"op", request.op.string()}, {"name", entry.name},       {"priority", entry.priority},
          {"mode", request.modes},     {"target", request.target}, {"require_speed", settings.require_speed}};
  const auto put_text = [&](const char* key, const std::string& text) {
    if (!text.empty()) json[key] = text;
  };
  put_text("kernel", request.kernel);
  put_text("hw", request.hw);
  put_text("backend", settings.agents.backend);
  put_text("config", settings.agents.config);
  put_text("archive", settings.archive);
  put_field(json, "sandbox", settings.sandbox);
  put_field(json, "max_spawns", settings.budget.spawns);
  put_field(json, "max_dollars", settings.budget.dollars);
  put_field(json, "max_hours", settings.budget.hours);
  if (!request.language.empty()) json["language"] = request.language;
  if (request.threads > 0) json["threads"] = request.threads;
  for (const auto& [mode, file] : request.workflows) json["workflow"][mode] = file.string();
  for (const std::string& pair : settings.agents.options)
    json["options"][pair.substr(0, pair.find('='))] = pair.substr(pair.find('=') + 1);
}

void add_lane(Strings& lanes, const std::string& lane) {
  const LaneAddress address = parse_lane_address(lane);
  for (const std::string& other : lanes) {
    if (address.is_same_place(parse_lane_address(other)))
      throw InputError(fmt::format("the lanes '{}' and '{}' are the same place", other, lane));
  }
  lanes.push_back(lane);
}

BatchFile load_batch_file(const fs::path& file) {
  const Document document = Document::load(file, "batch");
  BatchFile batch{.name = file.stem(), .lanes = read_lanes(document["lanes"]), .slurm = read_slurm(document["slurm"])};
  batch.jobs = static_cast<int>(document["jobs"].integer(batch.jobs));
  if (const Document dollars = document["budget"]["dollars"]) batch.dollars = dollars.number();
  if (const Document hours = document["budget"]["hours"]) batch.hours = hours.number();
  if (const Document deadline = document["deadline"]) batch.deadline = minutes_of_day(deadline);
  if (const Document rate = document["turns_per_minute"]) batch.turns_per_minute = rate.number();
  batch.tolerance = {document["tolerance"]["speed"].number(batch.tolerance.speed),
                     document["tolerance"]["cost"].number(batch.tolerance.cost)};
  batch.entries = read_entries(document, fs::canonical(fs::absolute(file).parent_path()));
  return batch;
}

}  // namespace opsmith::batch
