#include "batch/plan/run_place.h"

#include <algorithm>

#include "engine/workspace/workspace.h"
#include "util/data/json.h"

namespace opsmith::batch {

OPSMITH_DEFINE_JSON(RunNote, format, inputs, judges, agent, hardware, asked_in, night, step, why)

namespace {

constexpr std::string_view run_prefix = "run-";

fs::path note_file(const RunPlace& place) { return place.workspace().concat(".json"); }

}  // namespace

RunPlace RunPlace::latest(const fs::path& dir, const std::string& name) {
  RunPlace place{dir, name};
  const fs::path folder = place.workspace().parent_path();
  if (!fs::exists(folder)) return place;
  for (const auto& entry : fs::directory_iterator(folder)) {
    const std::string found = entry.path().filename();
    if (!found.starts_with(run_prefix) || !Workspace::exists(entry)) continue;
    place.number = std::max(place.number, static_cast<int>(parse_integer(found.substr(run_prefix.size())).value_or(0)));
  }
  return place;
}

fs::path RunPlace::relative() const {
  return fs::path("jobs") / name / (std::string(run_prefix) + std::to_string(number));
}

RunNote RunPlace::note() const {
  return fs::exists(note_file(*this)) ? read_stored<RunNote>(note_file(*this)) : RunNote{};
}

void RunPlace::write(const RunNote& note) const { write_json(note_file(*this), note); }

}  // namespace opsmith::batch
