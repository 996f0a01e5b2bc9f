#include <fmt/core.h>

#include "agent/turn/handoff.h"
#include "agent/turn/scratch.h"
#include "plugin/plugin.h"

namespace opsmith {
namespace {

class ManualBackend : public Backend {
 public:
  Envelope run(const Turn& turn) const override {
    // A faulty handoff or link throws here, so that a person can mend it and lose no attempt.
    read_handoff(turn.scratch);
    const bool edited = freeze_kernel(turn.scratch) != turn.start || fs::exists(turn.scratch / Handoff::file_name);
    if (turn.resumed && edited) return {};
    return {
        .outcome = Envelope::Outcome::waiting,
        .text = fmt::format("{}In {}, read {} and edit kernel/; `opsmith check` there gives a quick verdict.",
                            turn.resumed ? "Nothing has changed yet. " : "", turn.scratch.string(), brief_file_name)};
  }
};

}  // namespace
}  // namespace opsmith

void opsmith_plugin_v1(const opsmith::Plugin& /*plugin*/, opsmith::Contributions& out) {
  out.backend = std::make_unique<opsmith::ManualBackend>();
}
