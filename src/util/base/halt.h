#pragma once

namespace opsmith {

/// Unwinds every thread as Ctrl-C does.
void halt_work();

/// Lets a command do its closing work after Ctrl-C or halt_work. Call it once the other threads have ended.
void end_halt();

}  // namespace opsmith
