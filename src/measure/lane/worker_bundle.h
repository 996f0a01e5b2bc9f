#pragma once

// This installation's worker, as it is sent to a host with the same kind of processor.

#include <string>

namespace opsmith {

/// Changes whenever a file of the bundle does.
std::string bundle_name();

/// A .tar.gz of the worker, its data and every target and language, with the libraries that it needs in system/.
std::string pack_bundle();

/// What a worker that was built elsewhere must have in common with this one, to measure on a target as it would.
std::string release_fingerprint(const std::string& target);

}  // namespace opsmith
