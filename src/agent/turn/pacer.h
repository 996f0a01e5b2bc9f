#pragma once

#include <string>

#include "plugin/backend.h"

namespace opsmith {

/// One turn's part in limits that several runs share. This base imposes none.
class Pacer {
 public:
  virtual ~Pacer() = default;

  /// Returns when the backend may be tried. If it throws, the turn is left for a later engine.
  virtual void wait_to_try() {}
  /// All that the turn has used, whenever that grows.
  virtual void note_usage(const Usage& /*so_far*/) {}
  /// The service is busy or down, and this turn will try it again after `seconds`.
  virtual void note_unavailable(double /*seconds*/) {}
  virtual void note_given_up(const std::string& /*why*/) {}
  virtual void note_finished() {}
};

}  // namespace opsmith
