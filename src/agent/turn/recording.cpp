#include "agent/turn/recording.h"

#include <fmt/core.h>

#include <algorithm>

#include "util/data/document.h"
#include "util/data/json.h"
#include "util/fs/durable.h"

namespace opsmith {
namespace {

constexpr const char* recording_file = "recording.yaml";

std::vector<fs::path> visible_folders(const fs::path& parent) {
  std::vector<fs::path> folders;
  for (const auto& entry : fs::directory_iterator(parent)) {
    if (entry.is_directory() && !entry.path().filename().string().starts_with('.')) folders.push_back(entry.path());
  }
  return folders;
}

RecordedTurn read_recorded_turn(const fs::path& folder) {
  const std::string phase = folder.parent_path().filename();
  const size_t dash = phase.find('-');
  const auto number = parse_integer(phase.substr(0, dash));
  const auto attempt = parse_integer(folder.filename().string());
  if (dash == std::string::npos || !number || !attempt) {
    throw InputError({folder}, "a recorded turn's folder must be named PHASE-MODE/ATTEMPT, with two numbers");
  }
  RecordedTurn turn{static_cast<int>(*number), phase.substr(dash + 1), static_cast<int>(*attempt), {}, folder};
  if (fs::exists(folder / "turn.json")) {
    const Document direction = Document::load(folder / "turn.json", "recorded-turn")["direction"];
    if (direction) turn.direction = direction.json().get<Direction>();
  }
  return turn;
}

}  // namespace

void record_turn(const fs::path& recording, const std::string& op, const std::string& backend, const Turn& turn,
                 const FileTree& kernel, const Handoff& handoff) {
  if (!fs::exists(recording / recording_file)) {
    save_file(recording / recording_file, fmt::format("format: 1\nop: {}\n", dump_json(op)));
  }
  Json about{{"format", 1}, {"role", turn.role}, {"direction", turn.direction}, {"backend", backend}};
  if (const auto model = turn.options.find("model"); model != turn.options.end() && !model->second.empty()) {
    about["model"] = model->second;
  }
  FileTree files{{"turn.json", dump_json(about, 2) + '\n'}, {Handoff::file_name, dump_json(handoff, 2) + '\n'}};
  for (const auto& [name, bytes] : kernel) files["kernel/" + name] = bytes;

  save_tree(recording / fmt::format("{}-{}/{:03}", turn.phase, turn.mode, turn.attempt), files);
}

std::vector<RecordedTurn> read_recording(const fs::path& folder) {
  const fs::path root = fs::exists(folder / "recording" / recording_file) ? folder / "recording" : folder;
  if (!fs::exists(root / recording_file)) {
    throw InputError({folder},
                     fmt::format("has no {}, and is no workspace in which an agent has taken a turn", recording_file));
  }
  Document::load(root / recording_file, "recording");
  std::vector<RecordedTurn> turns;
  for (const fs::path& phase : visible_folders(root)) {
    for (const fs::path& attempt : visible_folders(phase)) turns.push_back(read_recorded_turn(attempt));
  }
  if (turns.empty()) throw InputError({root}, "holds no recorded turn");
  std::ranges::sort(turns, {}, [](const RecordedTurn& turn) { return std::pair(turn.phase, turn.attempt); });
  return turns;
}

std::optional<RecordedTurn> matching_turn(const std::vector<RecordedTurn>& turns, const Turn& turn) {
  std::vector<RecordedTurn> fitting;
  std::ranges::copy_if(turns, std::back_inserter(fitting), [&](const RecordedTurn& recorded) {
    return recorded.mode == turn.mode && recorded.direction.value_or(turn.direction) == turn.direction;
  });
  if (fitting.empty()) return std::nullopt;
  const int phase = std::ranges::contains(fitting, turn.phase, &RecordedTurn::phase) ? turn.phase : fitting[0].phase;
  for (const RecordedTurn& recorded : fitting) {
    if (recorded.phase == phase && recorded.attempt >= turn.attempt) return recorded;
  }
  return std::nullopt;
}

}  // namespace opsmith
