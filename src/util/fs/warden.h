#pragma once

#include <string_view>

// What no destructor can do: tidy up after SIGKILL. The warden is a small shell process, started at first use, that
// is told of each child's process group and each temporary folder. When this process ends, however it does, the
// warden kills and removes those that were not released.
//
// The parent-death signal is not enough. It reaches no grandchild, and a sandbox sets its own only once it is built.
namespace opsmith::warden {

/// Must come before the other calls. A warden that cannot be started is a SurroundingsError.
void start();

/// `charge` is the number of a process group, or the absolute path of a folder. These allocate nothing, so a child
/// may call them before its exec.
void watch(std::string_view charge);
void release(std::string_view charge);

}  // namespace opsmith::warden
