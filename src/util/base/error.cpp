#include "util/base/error.h"

#include <cerrno>
#include <system_error>

namespace opsmith {

InputError::InputError(const Location& where, const std::string& cause)
    : InputError(where.file + (where.line > 0 ? ":" + std::to_string(where.line) : "") + ": " + cause) {}

void throw_errno(const std::string& action) {
  const int cause = errno;
  throw SurroundingsError("cannot " + action + ": " + std::generic_category().message(cause));
}

}  // namespace opsmith
