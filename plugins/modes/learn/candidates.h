#pragma once

// The lessons that a reader hands in, and the verdict on them.

#include "plugin/action.h"

namespace opsmith::learn {

/// The files of an agent's kernel/ that are lessons. The rest is its notes.
FileTree candidates_in(FileTree written);

/// Those, and the lessons of its handoff. An excess is cut down to what the scan still refuses, so that the result can
/// always be stored and read back.
FileTree candidates_to_keep(const FileTree& written, const Strings& from_handoff);

struct Scanning {
  Verification verification;  ///< its details may quote the source
  FileTree passed;            ///< by number, since a file's name is not scanned
  FileTree refused;
};

Scanning scan_candidates(const PhaseInfo& phase, const FileTree& candidates);

}  // namespace opsmith::learn
