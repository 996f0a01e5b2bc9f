#pragma once

#include <string>

#include "util/base/text.h"
#include "util/fs/file_tree.h"

namespace opsmith {

/// The brief's name in the scratch folder.
inline constexpr const char* brief_file_name = "BRIEF.md";

/// Makes `scratch` hold `given` and kernel/, and nothing that an agent left there.
void lay_out_scratch(const fs::path& scratch, FileTree given, const FileTree& kernel);

/// Reads scratch/kernel. A link out of it, a secret or a tree past the limits is an InputError.
FileTree freeze_kernel(const fs::path& scratch, const Strings& secrets = {});

/// Whether an agent has written its handoff there, and not touched kernel/ since. Its work is then done, even if the
/// engine did not live to see it exit.
bool has_handed_off(const fs::path& scratch);

}  // namespace opsmith
