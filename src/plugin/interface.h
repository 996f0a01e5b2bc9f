#pragma once

/// A plugin's code shares C++ types with the engine, and those may change with each minor release. This is the
/// release's first two numbers; the build checks that.
#define OPSMITH_INTERFACE_VERSION "0.2"

#define OPSMITH_INTERFACE_MARK "built for opsmith interface "

namespace opsmith {

/// Ends up in every library that includes this header, where the engine finds it before any of the code runs.
[[gnu::used, gnu::retain]] static const char interface_stamp[] = OPSMITH_INTERFACE_MARK OPSMITH_INTERFACE_VERSION;

}  // namespace opsmith
