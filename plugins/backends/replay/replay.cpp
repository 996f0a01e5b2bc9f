#include "agent/turn/recording.h"
#include "agent/turn/scratch.h"
#include "plugin/plugin.h"

namespace opsmith {
namespace {

class ReplayBackend : public Backend {
 public:
  void require_ready(const BackendOptions& options) const override {
    for (const RecordedTurn& turn : read_recording(options.at("from"))) {
      if (fs::exists(turn.folder / "kernel")) freeze_kernel(turn.folder);
      read_handoff(turn.folder);
    }
  }

  Envelope run(const Turn& turn) const override {
    const auto recorded = matching_turn(read_recording(turn.options.at("from")), turn);
    if (!recorded)
      return {.outcome = Envelope::Outcome::exhausted, .text = "the recording has no further turn of " + turn.mode};
    if (fs::exists(recorded->folder / "kernel")) write_tree(turn.scratch / "kernel", freeze_kernel(recorded->folder));
    const fs::path handoff = recorded->folder / Handoff::file_name;
    if (fs::is_regular_file(fs::symlink_status(handoff)))
      write_file(turn.scratch / Handoff::file_name, read_file(handoff));
    const fs::path name = recorded->folder.parent_path().filename() / recorded->folder.filename();
    return {.text = "replayed " + name.string()};
  }
};

}  // namespace
}  // namespace opsmith

void opsmith_plugin_v1(const opsmith::Plugin& /*plugin*/, opsmith::Contributions& out) {
  out.backend = std::make_unique<opsmith::ReplayBackend>();
}
