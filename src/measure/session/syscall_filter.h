#pragma once

#include <string>

#include "util/base/text.h"
#include "util/fs/fd.h"

namespace opsmith {

/// A seccomp program that leaves a kernel memory and threads. It can then start no process, set no timer and
/// change no affinity, so stopping its threads stops all of its work, and it keeps to the cores that it was given.
/// `also` names the calls that a device's driver needs, which are allowed with any arguments.
Fd make_syscall_filter(const Strings& also = {});

/// The same for an emulator, which needs far more calls than a kernel and passes a kernel's on as its own. So this
/// one only forbids: processes, sockets, timers, tracing and namespaces.
Fd make_launcher_filter();

std::string syscall_name(int number);

}  // namespace opsmith
