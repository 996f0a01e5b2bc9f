#pragma once

#include "agent/turn/turn.h"

namespace opsmith {

/// What a turn keeps in its attempt's folder, so that an engine that dies pays for nothing twice.
class TurnStore {
 public:
  explicit TurnStore(fs::path folder) : folder_(std::move(folder)) {}

  /// Nothing until the turn has ended.
  std::optional<TurnResult> result() const;
  void save_result(const TurnResult& result) const;

  /// What has been spent, and the journal has not been told.
  Usage unreported_usage() const;
  void save_unreported_usage(const Usage& usage) const;
  void forget_unreported_usage() const;

 private:
  fs::path result_file() const { return folder_ / "result.json"; }
  fs::path usage_file() const { return folder_ / "usage.json"; }
  fs::path kernel_folder() const { return folder_ / "kernel"; }

  fs::path folder_;
};

}  // namespace opsmith
