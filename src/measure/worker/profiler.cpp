#include "measure/worker/profiler.h"

#include <algorithm>
#include <cmath>

#include "util/base/log.h"

namespace opsmith {
namespace {

/// A quoted cell may hold commas and line ends.
std::vector<Strings> csv_rows(std::string_view csv) {
  std::vector<Strings> rows{{""}};
  bool quoted = false;
  for (const char letter : without_byte_order_mark(csv)) {
    if (letter == '"') {
      quoted = !quoted;
    } else if (letter == ',' && !quoted) {
      rows.back().emplace_back();
    } else if (letter == '\n' && !quoted) {
      rows.push_back({""});
    } else {
      rows.back().back() += letter;
    }
  }
  return rows;
}

std::optional<double> number_under(const Strings& titles, const Strings& header, const Strings& row) {
  for (size_t column = 0; column < std::min(header.size(), row.size()); ++column) {
    if (std::ranges::count(titles, trim(header[column])) > 0) return parse_number(trim(row[column]));
  }
  return std::nullopt;
}

Counters run_profiler(Contestant& side, const Truth& truth, Arena& arena) {
  const Device::Profiler& profiler = side.device()->profiler;
  const TempDir reports(cache_scratch());
  side.use_tool(profiler.command, reports.path());
  side.build();
  side.prepare_runner();
  side.next_process(arena);
  side.run(truth, false);
  side.finish_process();
  if (side.fault()) throw SurroundingsError(side.fault()->detail);
  for (const auto& entry : fs::recursive_directory_iterator(reports.path())) {
    if (!fs::is_regular_file(entry.symlink_status()) || !matches_any({profiler.table}, entry.path().filename()))
      continue;
    Counters counters = read_counters(profiler, read_file(entry.path(), size_t{64} << 20U));
    if (!counters.empty()) return counters;
  }
  throw SurroundingsError("it left no " + profiler.table + " with counters");
}

}  // namespace

Counters read_counters(const Device::Profiler& profiler, std::string_view csv) {
  const std::vector<Strings> rows = csv_rows(csv);
  Counters counters;
  for (const auto& [name, titles] : profiler.counters) {
    double sum = 0;
    double durations = 0;
    for (const Strings& row : rows) {
      const std::optional<double> duration = number_under({profiler.duration}, rows.front(), row);
      const std::optional<double> value = number_under(titles, rows.front(), row);
      if (!duration || !value) continue;
      sum += *duration * *value;
      durations += *duration;
    }
    if (durations > 0 && std::isfinite(sum / durations)) counters[name] = sum / durations;
  }
  return counters;
}

std::optional<Counters> profile_trial(Contestant& side, const Truth& truth, Arena& arena) {
  try {
    return run_profiler(side, truth, arena);
  } catch (const Error& error) {
    log::warn("no advice from the profiler: {}", error.what());
    return std::nullopt;
  }
}

}  // namespace opsmith
