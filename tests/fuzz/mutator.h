#pragma once

#include <functional>
#include <string>

#include "util/base/text.h"

namespace opsmith::test {

/// Feeds `read` the samples and then `rounds` times effort() damaged copies of them. It may return or throw an
/// Error. The test fails on any other exception, and if the damage is so light or so heavy that `read` always does
/// the same of those two, unless it is one that `never_refuses`.
void fuzz(const Strings& samples, int rounds, const std::function<void(const std::string&)>& read,
          bool never_refuses = false);

/// The files of the checkout that fit a shell pattern, which lie under `folder`.
Strings samples_in(const std::string& folder, const std::string& pattern);

}  // namespace opsmith::test
