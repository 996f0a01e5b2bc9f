#include "agent/turn/check_meter.h"

#include <fmt/core.h>

#include "util/base/duration.h"
#include "util/base/error.h"

namespace opsmith {

/// Keeps the meter running for as long as it lives.
class CheckMeter::InProgress {
 public:
  explicit InProgress(CheckMeter& meter) : meter_(meter) {
    const std::scoped_lock lock(meter_.mutex_);
    if (meter_.in_progress_ == 0) meter_.busy_since_ = meter_.clock_();
    ++meter_.in_progress_;
  }
  InProgress(const InProgress&) = delete;
  InProgress& operator=(const InProgress&) = delete;
  ~InProgress() {
    const std::scoped_lock lock(meter_.mutex_);
    --meter_.in_progress_;
    if (meter_.in_progress_ == 0) meter_.seconds_before_ += meter_.clock_() - meter_.busy_since_;
  }

 private:
  CheckMeter& meter_;
};

Verification CheckMeter::run(const CheckKernel& check, const FileTree& kernel) {
  if (seconds() >= allowed_seconds_) {
    throw InputError(
        fmt::format("this turn has used up its {} of checks (-B max_check_time). Finish without another: "
                    "kernel/ is judged when the turn ends",
                    format_duration(allowed_seconds_)));
  }
  const InProgress counted(*this);
  return check(kernel);
}

double CheckMeter::seconds() const {
  const std::scoped_lock lock(mutex_);
  return seconds_before_ + (in_progress_ > 0 ? clock_() - busy_since_ : 0);
}

}  // namespace opsmith
