#pragma once

#include <string>
#include <vector>

#include "review/conformance/snapshot.h"
#include "util/fs/files.h"

namespace opsmith::review {

/// A frozen workspace, and what its keys start with.
struct Fixture {
  std::string name;
  fs::path folder;
};

/// The workspace in `folder`, or each one directly inside it. Finding none is an InputError.
std::vector<Fixture> find_fixtures(const fs::path& folder);

/// Replays every gate on every measured attempt, and records the rules of every loaded mode. It reads no stored
/// verdict, and writes nothing.
SnapshotWriter capture(const std::vector<Fixture>& fixtures);

}  // namespace opsmith::review
