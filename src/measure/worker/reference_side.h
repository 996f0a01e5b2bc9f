#pragma once

#include <memory>

#include "measure/truth/reference.h"
#include "measure/worker/side.h"
#include "measure/worker/venue.h"
#include "plugin/target.h"

namespace opsmith {

/// A reference that is timed by its own program, as PyTorch is, in turns with the kernel and on the same cores, or on
/// the device of `target` if that has a name in PyTorch. That program takes seconds to start, so one process serves
/// every round, and its results are not checked.
std::unique_ptr<Side> make_reference_side(const Request& request, const Target& target, const Reference& reference,
                                          const Venue& venue);

/// The same for a PyTorch reference under torch.compile, which compiles in `get_ready_for_timing`. It has a process of
/// its own, so whatever goes wrong in the compiler costs only its times: the witness then has the reason.
std::unique_ptr<Side> make_compiled_side(const Request& request, const Target& target, const Reference& reference,
                                         const Venue& venue);

}  // namespace opsmith
