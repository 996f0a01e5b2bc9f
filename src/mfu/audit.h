#pragma once

#include <string>
#include <vector>

#include "mfu/ceiling.h"
#include "util/base/text.h"
#include "util/fs/file_tree.h"

namespace opsmith::mfu {

/// A number of cores that is written into a kernel and is not the hardware's.
struct CoreCountFinding {
  std::string file;
  int line = 0;
  std::string name;  ///< the constant or call, such as NUM_CORES
  int64_t value = 0;
  std::string advice;
};
OPSMITH_DECLARE_JSON(CoreCountFinding);

/// Whether the audit reads a file of this name: C, C++ and their dialects for devices.
bool is_audited_source(const std::string& file);

/// Finds constants, assignments, calls and launches that fix a core count with a literal. It goes by names,
/// so it is advice and never a gate.
std::vector<CoreCountFinding> audit_core_counts(const FileTree& kernel, const Profile& hardware);

/// Adds the first few findings to the warnings of each case, from where they reach verdicts and briefs.
void warn_of_core_counts(const FileTree& kernel, const Profile& hardware, CeilingReport& report);

}  // namespace opsmith::mfu
