#pragma once

#include <string>

#include "util/fs/file_tree.h"
#include "util/proc/process.h"

namespace opsmith {

/// The values among `environment` that are keys: those of variables whose names say so or are among
/// `key_names`, and the password of any URL. Placeholders such as "none" are too short to count.
Strings secrets_in(const Environment& environment, const Strings& key_names);

/// `text` with each secret blanked.
std::string redact(std::string text, const Strings& secrets);

/// Throws an InputError, which shows no secret, if a name or a file of `kernel` holds one.
void require_no_secret(const FileTree& kernel, const Strings& secrets);

}  // namespace opsmith
