#pragma once

#include <map>
#include <optional>
#include <string>

#include "batch/file/batch_file.h"
#include "batch/output/summary.h"

namespace opsmith::batch {

/// DIR/night.json. A night is what one budget pays for, and what is compared with the one before. It lasts over
/// restarts, until no operator is unfinished or its time is up.
struct Night {
  int format = 1;
  int number = 1;
  std::string started;            ///< as the journal writes times
  double started_at = 0;          ///< in seconds since 1970
  std::optional<double> ends_at;  ///< the deadline
  bool ended = false;
  std::map<std::string, OpRow> before;  ///< each operator's last verdict of an earlier night

  bool is_past_deadline() const;
};
OPSMITH_DECLARE_JSON(Night);

double seconds_since_1970();

/// The earlier of the file's hours and its next deadline, for a night that began then.
std::optional<double> end_of_night(const BatchFile& file, double started_at);

Night read_night(const fs::path& dir);
void write_night(const fs::path& dir, const Night& night);

/// The night that is still open in `dir`, unless `afresh`; or else the next. It writes nothing.
Night tonight(const fs::path& dir, const BatchFile& file, bool afresh);

}  // namespace opsmith::batch
