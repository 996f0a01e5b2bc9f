#include "batch/plan/night.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <ctime>

#include "util/base/clock.h"
#include "util/data/json.h"
#include "workflow/usage.h"

namespace opsmith::batch {

OPSMITH_DEFINE_JSON(Night, format, number, started, started_at, ends_at, ended, before)

namespace {

constexpr double usual_night_hours = 12;

fs::path night_file(const fs::path& dir) { return dir / "night.json"; }

double next_time_of_day(int minutes, double after) {
  const auto start = static_cast<std::time_t>(after);
  for (int days = 0;; ++days) {
    std::tm when{};
    localtime_r(&start, &when);
    when.tm_mday += days;
    when.tm_hour = minutes / 60;
    when.tm_min = minutes % 60;
    when.tm_sec = 0;
    when.tm_isdst = -1;
    if (const std::time_t time = std::mktime(&when); time > start) return static_cast<double>(time);
  }
}

bool is_still_open(const Night& night, const BatchFile& file) {
  const double hours = (seconds_since_1970() - night.started_at) / seconds_per_hour;
  return !night.ended && !night.is_past_deadline() && hours < file.hours.value_or(usual_night_hours);
}

}  // namespace

bool Night::is_past_deadline() const { return ends_at && seconds_since_1970() >= *ends_at; }

double seconds_since_1970() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

std::optional<double> end_of_night(const BatchFile& file, double started_at) {
  std::optional<double> end;
  if (file.deadline) end = next_time_of_day(*file.deadline, started_at);
  if (file.hours) end = std::min(end.value_or(INFINITY), started_at + *file.hours * seconds_per_hour);
  return end;
}

Night read_night(const fs::path& dir) { return read_stored<Night>(night_file(dir)); }

void write_night(const fs::path& dir, const Night& night) { write_json(night_file(dir), night); }

Night tonight(const fs::path& dir, const BatchFile& file, bool afresh) {
  Night night;
  if (fs::exists(night_file(dir))) {
    night = read_night(dir);
    night.ends_at = end_of_night(file, night.started_at);
    if (!afresh && is_still_open(night, file)) return night;
    ++night.number;
  }
  if (is_batch_folder(dir)) {
    for (const OpRow& op : read_summary(dir / BatchSummary::file_name).ops) {
      if (op.is_judged()) night.before[op.name] = op;
    }
  }
  night.started = utc_timestamp();
  night.started_at = seconds_since_1970();
  night.ends_at = end_of_night(file, night.started_at);
  night.ended = false;
  return night;
}

}  // namespace opsmith::batch
