#pragma once

// How an error travels from one of our processes to another: from a worker to the engine, and from the engine to
// an agent's `opsmith check`.

#include <exception>

#include "util/data/json_fwd.h"

namespace opsmith {

/// The error's message, and whether the user's input is to blame.
Json encode_failure(const std::exception& error);

/// Throws what encode_failure was given: an InputError if that was bad input, and otherwise a SurroundingsError.
/// For any other value it throws a Json::exception.
[[noreturn]] void throw_failure(const Json& failure);

}  // namespace opsmith
