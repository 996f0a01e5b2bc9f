#pragma once

// For a mode whose agents make something other than a kernel.

#include <functional>
#include <optional>
#include <string>

#include "plugin/action.h"
#include "plugin/backend.h"

namespace opsmith {

/// Keeps all that an agent writes and says out of the workspace, its journal and its recording.
struct Seal {
  fs::path folder;  ///< takes the turn's files in place of the attempt's folder; no later agent may be able to read it
  /// Gets kernel/ and the handoff's lessons when the turn has ended, perhaps twice, and on any thread.
  std::function<void(const FileTree& written, const Strings& lessons)> keep;
};

/// How one turn differs from a turn that writes a kernel.
struct TurnSetup {
  std::string task;                  ///< follows the mode's own in the brief
  FileTree reading;                  ///< further files for the agent's folder
  std::optional<FileTree> start;     ///< kernel/ as the agent finds it; none: what its parent left
  std::optional<Verification> last;  ///< the verdict for the brief; none: that on its parent
  CheckKernel check;                 ///< answers `opsmith check`
  std::optional<Seal> seal;
};

/// What the manifest's `delivers` names. The engine's own actions work on kernels, so in such a mode they do nothing,
/// and its library may supply others under their names.
class Product {
 public:
  virtual ~Product() = default;

  /// The gates in its verdicts, which a workflow may read as `gate.NAME`.
  virtual Strings gate_names() const = 0;
  /// Called before a workspace is made. Throws an InputError for options that cannot work.
  virtual void check_options(const Document& /*manifest*/, const ModeOptions& /*options*/) const {}
  virtual TurnSetup set_up_turn(const PhaseContext& phase, int attempt) const = 0;
  /// A phase that reaches an accepting end is accepted only if this holds.
  virtual bool is_delivered(const PhaseContext& phase) const = 0;
};

}  // namespace opsmith
