#pragma once

#include <map>
#include <string>
#include <vector>

#include "evidence/verification.h"
#include "plugin/plugin.h"

namespace opsmith {

/// The gates that `run`, `verify`, `finalize` and `conformance` all apply: the core's, then those that the
/// target and the mode add through a library or as `gates:` scripts in their manifests. A language's library may add
/// more, which only its own kernels meet.
class GateRegistry {
 public:
  GateRegistry(const std::string& mode, const std::string& target);

  const std::vector<Gate>& gates() const { return gates_; }
  const Target& target() const { return target_; }

  /// Runs every gate, whatever the others say. One that throws gives an `error` verdict, GATE_THREW.
  Verification judge(const Operator& op, const FileTree& kernel, const Evidence& evidence) const;

 private:
  std::string mode_;
  Target target_;
  std::vector<Gate> gates_;
  std::map<std::string, std::vector<Gate>> language_gates_;
  size_t core_gates_ = 0;  ///< how many of them, from the first, are not a plugin's
};

}  // namespace opsmith
