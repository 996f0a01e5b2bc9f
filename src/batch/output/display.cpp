#include "batch/output/display.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>

#include "batch/output/wording.h"
#include "util/base/duration.h"
#include "util/base/log.h"
#include "util/data/enum_name.h"
#include "util/fs/paths.h"

namespace opsmith::batch {
namespace {

constexpr const char* erase_below = "\033[J";

std::string progress_bar(const BatchSummary& summary) {
  constexpr int width = 24;
  const Totals& totals = summary.totals;
  const int done = totals.ops - totals.running - totals.unfinished;
  const std::string left =
      summary.seconds_left ? "about " + format_duration(*summary.seconds_left) + " left" : "no estimate yet";
  return fmt::format("[{:<{}}] {}/{}  {}  {}, {}", std::string(width * done / totals.ops, '#'), width, done, totals.ops,
                     dollars_text(totals.dollars), format_duration(totals.seconds), left);
}

std::string lane_line(const BatchSummary& summary) {
  Strings parts;
  for (const LaneRow& lane : summary.lanes) {
    parts.push_back(lane.address +
                    (lane.parked.empty() ? fmt::format(": {} measured", lane.measurements) : ": parked"));
  }
  if (summary.queued > 0) parts.push_back(fmt::format("{} queued", summary.queued));
  if (summary.held > 0) parts.push_back(fmt::format("turns held back by a limit: {}", summary.held));
  return parts.empty() ? "waiting for a lane" : one_line(join(parts, "; "));
}

std::string running_table(const BatchSummary& summary, size_t most) {
  std::vector<Strings> table{{"operator", "for", "turns", "cost", "best", "now"}};
  for (const OpRow& op : summary.ops) {
    if (op.status != Standing::running) continue;
    table.push_back({op.name, format_duration(op.seconds), std::to_string(op.spawns), dollars_text(op.dollars),
                     op.us ? format_microseconds(*op.us) : "", one_line(op.reason)});
  }
  if (table.size() == 1) return "";
  if (table.size() - 1 <= most) return format_table(table);
  const size_t hidden = table.size() - most;
  table.resize(most);
  return format_table(table) + fmt::format("and {} more\n", hidden);
}

}  // namespace

std::string live_table(const BatchSummary& summary, size_t columns, size_t lines) {
  constexpr size_t other_lines = 7;
  const std::string text = fmt::format("\n{}\n{}\n{}\n{}", headline(summary), progress_bar(summary), lane_line(summary),
                                       running_table(summary, std::max(lines, other_lines + 1) - other_lines));
  // Lines are cut to the terminal's width: show() moves the cursor up by the number of lines, which a wrapped line
  // would make wrong. Counting bytes is safe, as no character takes more columns than bytes.
  constexpr size_t cut_mark = 7;
  std::string fitted;
  for (const std::string& line : split(text, '\n'))
    fitted += (line.size() < columns ? line : head(line, std::max(columns, cut_mark) - cut_mark)) + "\n";
  return fitted;
}

Display::Display()
    : is_shown_(log::is_shown(log::Level::info)),
      is_live_(is_shown_ && !log::is_shown(log::Level::debug) && isatty(STDERR_FILENO) != 0 &&
               environment_variable("TERM").value_or("dumb") != "dumb") {
  if (!log::is_shown(log::Level::debug)) log::set_level(log::Level::warning);
}

Display::~Display() {
  if (is_live_) write_all(STDERR_FILENO, std::string("\r") + erase_below);
}

std::string Display::news(const BatchSummary& summary) {
  std::string text;
  if (last_.empty()) text = headline(summary) + "\n";
  for (const OpRow& op : summary.ops) {
    const auto [last, is_first] = last_.emplace(op.name, op.status);
    const bool has_moved = std::exchange(last->second, op.status) != op.status;
    const bool starts_in_error = is_first && op.status == Standing::error;
    const bool is_news = has_moved || starts_in_error;
    if (!is_news || op.status == Standing::running) continue;
    const std::string detail = op.passed && op.us ? format_microseconds(*op.us) : one_line(head(op.reason, 200));
    text += fmt::format("{}: {}{}{}\n", op.name, enum_name(op.status), detail.empty() ? "" : ", ", detail);
  }
  return text;
}

void Display::show(const BatchSummary& summary) {
  if (!is_shown_) return;
  std::string text = news(summary);
  if (is_live_) {
    winsize size{};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    // After drawing, the cursor goes back up to the table's first line, which is empty. A warning that is logged
    // meanwhile lands there, and the next table is drawn below it.
    const std::string table =
        live_table(summary, size.ws_col > 0 ? size.ws_col : 80, size.ws_row > 0 ? size.ws_row : 24);
    text = fmt::format("\r{}{}{}\033[{}A", erase_below, text, table, std::ranges::count(table, '\n'));
  }
  write_all(STDERR_FILENO, text);
}

}  // namespace opsmith::batch
