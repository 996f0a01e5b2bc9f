#pragma once

#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "evidence/verification.h"
#include "util/fs/file_tree.h"
#include "util/proc/sandbox.h"
#include "workflow/usage.h"

namespace opsmith {

/// The -B key=value pairs. A backend sees them checked against its manifest, with the defaults filled in.
using BackendOptions = std::map<std::string, std::string>;

/// Asks the engine for a quick verdict on a kernel. It may be called from any thread.
using CheckKernel = std::function<Verification(const FileTree& kernel)>;

/// In seconds. The first three count only the agent's own time, and not its waits for a check.
struct TurnLimits {
  double wall = 3600;
  double idle = 600;       ///< with nothing printed, edited or checked
  double progress = 1200;  ///< with nothing edited
  double grace = 5;        ///< between the agent's result and its exit
  double checks = 3600;    ///< once its checks have taken this long in all, Turn::check refuses further ones
  /// What is left of the run's budget of hours. All time counts against it, that of checks too.
  double deadline = std::numeric_limits<double>::infinity();
};

/// One agent's turn, as a backend sees it.
struct Turn {
  std::string brief;
  fs::path scratch;  ///< holds kernel/ (the only part that is kept), op.h, op.yaml, the reference and the source
  fs::path stream;   ///< where the backend logs what the agent prints; append to it
  std::string mode;
  std::string role;
  int phase = 1;
  int attempt = 1;
  BackendOptions options;
  SandboxKind sandbox = SandboxKind::bubblewrap;
  CheckKernel check;
  Direction direction = Direction::forward;
  FileTree start;                ///< kernel/ as the turn found it
  Strings given;                 ///< the other names in `scratch`, which an agent only reads
  std::vector<fs::path> hidden;  ///< folders of the host that an agent must not see
  TurnLimits limits;
  std::optional<double> dollars_left;
  Strings secrets;       ///< what Backend::secrets gave; keep them out of `stream`
  bool resumed = false;  ///< this turn ended as `waiting` before
  /// Takes the usage so far whenever it grows, so that a run that is killed still counts it.
  std::function<void(const Usage&)> note_usage = [](const Usage& /*so_far*/) {};
  /// How long `check` has been at work so far, with a call that is still in progress. Watchdog leaves that time out.
  std::function<double()> seconds_in_checks = [] { return 0.0; };
  /// The same for all turns of one phase of one run, and for no others. A backend that remembers something from
  /// turn to turn keys it by this, as one process may serve many runs.
  std::string phase_key;
};

/// What every backend returns.
struct Envelope {
  enum class Outcome {
    finished,
    failed,       ///< the agent ended badly; what it wrote is still measured
    timed_out,    ///< likewise
    waiting,      ///< a person edits the scratch folder; the same turn is run again on resume
    exhausted,    ///< this backend has nothing more to offer in this phase, as when a recording ends
    unavailable,  ///< a rate limit, a quota or a server's fault: the turn is tried again
    rejected,     ///< a bad key, model or address: trying again cannot help
  };
  Outcome outcome = Outcome::finished;
  std::string text;  ///< the agent's last words, or what went wrong
  Usage usage;
  double seconds = 0;
  std::optional<double> retry_after;  ///< in seconds, if the service named a time
};
OPSMITH_DECLARE_JSON(Envelope::Outcome);
OPSMITH_DECLARE_JSON(Envelope);

class Backend {
 public:
  virtual ~Backend() = default;
  /// May be called from several threads at once.
  virtual Envelope run(const Turn& turn) const = 0;
  /// Called before anything is spawned. Throws an InputError for options that cannot work, and a
  /// SurroundingsError for a missing program or key.
  virtual void require_ready(const BackendOptions& /*options*/) const {}
  /// The keys that a turn could come to know. They are blanked in what it says, and a kernel that holds
  /// one is refused.
  virtual Strings secrets(const BackendOptions& /*options*/) const { return {}; }
};

}  // namespace opsmith
