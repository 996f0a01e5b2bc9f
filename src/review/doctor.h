#pragma once

#include <string>
#include <vector>

#include "util/base/text.h"
#include "util/data/json_fwd.h"

namespace opsmith::review {

/// The outcome of one check of this machine.
struct Diagnosis {
  /// `unavailable`: it does not work, and was not asked for.
  enum class Status { ok, unavailable, failed };
  std::string check;
  Status status = Status::ok;
  std::string detail;
  std::string remedy;
};
OPSMITH_DECLARE_JSON(Diagnosis::Status);
OPSMITH_DECLARE_JSON(Diagnosis);

/// What must work. Every other target and backend is only surveyed.
struct DoctorNeeds {
  Strings targets;
  Strings backends;
  std::string lane;
  std::string hw;
  std::string config;
};

/// Runs every check, whatever the others find. It starts no agent.
std::vector<Diagnosis> diagnose(const DoctorNeeds& needs);

}  // namespace opsmith::review
