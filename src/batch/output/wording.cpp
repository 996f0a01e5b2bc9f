#include "batch/output/wording.h"

#include <fmt/core.h>

#include <algorithm>

#include "util/base/duration.h"
#include "util/data/enum_name.h"
#include "util/data/json.h"

namespace opsmith::batch {
namespace {

constexpr size_t max_cell_bytes = 400;

std::vector<Strings> on_single_lines(std::vector<Strings> table) {
  for (Strings& row : table) {
    for (std::string& cell : row) cell = one_line(head(cell, max_cell_bytes));
  }
  return table;
}

std::string section(const std::string& title, const std::vector<Strings>& table) {
  return table.size() > 1 ? title + "\n" + format_table(table) + "\n" : "";
}

}  // namespace

std::string dollars_text(double dollars) { return fmt::format("${:.2f}", dollars); }

std::string count_words(const Totals& totals) {
  std::string words = fmt::format("{} of {} passed", totals.passed, totals.ops);
  for (const auto& [count, word] : {std::pair(totals.failed, "failed"), std::pair(totals.waiting, "waiting"),
                                    std::pair(totals.running, "running"), std::pair(totals.unfinished, "left")}) {
    if (count > 0) words += fmt::format(", {} {}", count, word);
  }
  return words;
}

std::string headline(const BatchSummary& summary) {
  return fmt::format("{}, night {}: {}", one_line(summary.name), summary.night, count_words(summary.totals));
}

std::string one_line(const std::string& text) {
  std::string line = parse_json(dump_json(printable(text)), "").get<std::string>();
  std::ranges::replace_if(line, [](char byte) { return byte == '\n' || byte == '\t'; }, ' ');
  // XML forbids the characters U+FFFE and U+FFFF, even as escapes.
  return replace_all(replace_all(line, "\uFFFE", "\uFFFD"), "\uFFFF", "\uFFFD");
}

std::vector<Strings> regression_table(const BatchSummary& summary) {
  std::vector<Strings> table{{"operator", "what", "before", "now", "detail"}};
  for (const Regression& found : summary.regressions)
    table.push_back({found.name, enum_name(found.kind), found.before, found.now, found.detail});
  return on_single_lines(table);
}

std::vector<Strings> trouble_table(const BatchSummary& summary) {
  std::vector<Strings> table{{"operator", "status", "workspace", "why"}};
  for (const OpRow& op : summary.ops) {
    if (!op.passed && op.status != Standing::not_started)
      table.push_back({op.name, enum_name(op.status), op.workspace, op.reason});
  }
  return on_single_lines(table);
}

std::vector<Strings> operator_table(const BatchSummary& summary) {
  std::vector<Strings> table{
      {"operator", "status", "tonight", "time", "speed-up", "ceiling", "turns", "cost", "baseline"}};
  for (const OpRow& op : summary.ops) {
    table.push_back({op.name, enum_name(op.status), enum_name(op.step), op.us ? format_microseconds(*op.us) : "",
                     op.ratio ? fmt::format("{:.2f}x", *op.ratio) : "",
                     op.share_of_ceiling ? fmt::format("{:.0f}%", 100 * *op.share_of_ceiling) : "",
                     std::to_string(op.spawns), dollars_text(op.dollars), op.against.value_or("")});
  }
  return on_single_lines(table);
}

Strings closing_remarks(const BatchSummary& summary) {
  const Totals& totals = summary.totals;
  Strings remarks{fmt::format("Tonight: {} in {}.", dollars_text(totals.dollars), format_duration(totals.seconds))};
  if (!summary.stop.empty()) remarks.push_back("Stopped: " + one_line(summary.stop) + ".");
  for (const LaneRow& lane : summary.lanes) {
    if (!lane.parked.empty())
      remarks.push_back(
          one_line(fmt::format("The lane {} is parked: {}", lane.address, head(lane.parked, max_cell_bytes))));
  }
  if (totals.unfinished > 0) remarks.emplace_back("Nothing is lost: the same command goes on with what is left.");
  if (totals.waiting > 0) remarks.emplace_back("For a workspace that waits, opsmith status shows how to answer.");
  return remarks;
}

std::string describe(const BatchSummary& summary, const fs::path& dir) {
  return format_table(operator_table(summary)) + "\n" + section("Not passed:", trouble_table(summary)) +
         section("Regressions:", regression_table(summary)) + headline(summary) + "\n" +
         join(closing_remarks(summary), "\n") + "\nThe summaries and workspaces are in " + dir.string() + "\n";
}

std::string describe_plan(const BatchSummary& plan) {
  std::vector<Strings> table{{"operator", "modes", "target", "step", "why"}};
  for (const OpRow& op : plan.ops) {
    const bool is_faulty = op.status == Standing::error;
    table.push_back({op.name, join(op.modes, ","), op.target, is_faulty ? enum_name(op.status) : enum_name(op.step),
                     is_faulty ? op.reason : op.step_why});
  }
  const auto count = [&](Step step) { return std::ranges::count(plan.ops, step, &OpRow::step); };
  return fmt::format("{}\n{}, night {}: {} to run, {} to resume, {} to verify again, {} to leave alone\n",
                     format_table(on_single_lines(table)), plan.name, plan.night, count(Step::run), count(Step::resume),
                     count(Step::reverify), count(Step::keep));
}

}  // namespace opsmith::batch
