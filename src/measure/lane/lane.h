#pragma once

#include <string>

#include "evidence/evidence.h"
#include "measure/lane/lane_address.h"

namespace opsmith {

/// Where kernels are measured: here or over ssh. Each request is served by a worker process of its own, which
/// leases the device only while it needs it.
class Lane {
 public:
  /// An unknown lane is an InputError. It does not connect yet.
  explicit Lane(const std::string& address = "local");

  const std::string& address() const { return address_.text; }

  /// Any number of threads may call this. A bad kernel is evidence, and an unfit operator or a broken baseline is an
  /// InputError. A missing compiler, a dead device, a time-out or a connection that stays lost is a SurroundingsError.
  Evidence measure(const Request& request) const;

 private:
  LaneAddress address_;
};

}  // namespace opsmith
