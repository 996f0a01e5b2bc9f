#include "util/data/failure.h"

#include "util/data/json.h"

namespace opsmith {

Json encode_failure(const std::exception& error) {
  const auto* const ours = dynamic_cast<const Error*>(&error);
  return {{"message", error.what()}, {"bad_input", ours != nullptr && ours->exit() == Exit::bad_input}};
}

void throw_failure(const Json& failure) {
  const auto message = failure.at("message").get<std::string>();
  if (failure.at("bad_input").get<bool>()) throw InputError(message);
  throw SurroundingsError(message);
}

}  // namespace opsmith
