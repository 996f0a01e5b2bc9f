#pragma once

#include <string>

#include "measure/truth/plan.h"
#include "runner/protocol.h"

namespace opsmith {

/// What a runner's last words mean. `trial` and `arrangement` are null while the kernel loads.
Fault explain_reply(const protocol::Reply& reply, const Trial* trial, const protocol::Arrangement* arrangement);

/// "3 elements past the end of 'y'", for an offset in an arena.
std::string describe_place(int64_t arena, uint64_t offset, const Trial& trial,
                           const protocol::Arrangement& arrangement);

/// The lines of a sanitizer's report that name the fault and the kernel's own frames, or an empty string.
std::string sanitizer_summary(const std::string& printed);

}  // namespace opsmith
