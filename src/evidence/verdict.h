#pragma once

#include <optional>
#include <string>
#include <utility>

#include "evidence/evidence.h"
#include "util/data/json_fwd.h"

namespace opsmith {

/// One gate's answer.
struct Verdict {
  /// `skip`: the gate does not apply. `error`: it threw, or lacks the evidence that it needs.
  enum class Kind { pass, fail, skip, error };

  /// The reason of an `error` where measuring stopped before the gate's part.
  static constexpr const char* no_evidence = "NO_EVIDENCE";

  Kind verdict = Kind::error;
  std::string reason;  ///< a stable code, such as PRECISION_MEAN; empty for a pass
  std::string detail;  ///< what the author should mend
  /// The trial whose sizes or values `detail` shows, if any. It is not stored.
  std::optional<TrialId> trial;

  static Verdict pass() { return {Kind::pass, "", ""}; }
  static Verdict fail(std::string reason, std::string detail, std::optional<TrialId> trial = std::nullopt) {
    return {Kind::fail, std::move(reason), std::move(detail), std::move(trial)};
  }
  static Verdict skip(std::string reason, std::string detail = "") {
    return {Kind::skip, std::move(reason), std::move(detail)};
  }
  static Verdict error(std::string reason, std::string detail) {
    return {Kind::error, std::move(reason), std::move(detail)};
  }

  bool refuses() const { return verdict == Kind::fail || verdict == Kind::error; }
};
OPSMITH_DECLARE_JSON(Verdict::Kind);
OPSMITH_DECLARE_JSON(Verdict);

}  // namespace opsmith
