#include "plugin/table_profiler.h"

#include <algorithm>
#include <cmath>

#include "util/base/error.h"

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
    // Commas only group the digits.
    if (std::ranges::contains(titles, trim(header[column])))
      return parse_number(trim(replace_all(row[column], ",", "")));
  }
  return std::nullopt;
}

class TableProfiler : public Profiler {
 public:
  explicit TableProfiler(const Document& section)
      : command_(section["command"].texts()), table_(section["table"].text()), duration_(section["duration"].text()) {
    Strings first_titles;
    for (const auto& [name, titles] : section["counters"].entries()) {
      columns_[name] = titles.texts();
      if (!columns_[name].empty()) first_titles.push_back(columns_[name].front());
    }
    for (std::string& word : command_) word = replace_all(word, "{columns}", join(first_titles, ","));
    for (const Document& entry : section["advice"].items()) {
      advice_.push_back({entry["when"].expression(), entry["say"].text()});
      for (const std::string& name : advice_.back().when.names()) {
        if (!columns_.contains(name)) entry["when"].fail(unknown_name("counter", name, keys_of(columns_)));
      }
    }
  }

  Strings command() const override { return command_; }

  Counters read(const fs::path& output) const override {
    constexpr size_t largest_table = size_t{64} << 20U;
    for (const auto& entry : fs::recursive_directory_iterator(output)) {
      if (!fs::is_regular_file(entry.symlink_status()) || !matches_any({table_}, entry.path().filename())) continue;
      Counters counters = counters_in(csv_rows(read_file(entry.path(), largest_table)));
      if (!counters.empty()) return counters;
    }
    throw SurroundingsError("it left no " + table_ + " with counters");
  }

  Strings advise(const Counters& counters) const override {
    const auto is_counted = [&](const std::string& name) { return counters.contains(name); };
    const auto value_of = [&](const std::string& name) { return Value(counters.at(name)); };
    Strings given;
    for (const Advice& advice : advice_) {
      if (std::ranges::all_of(advice.when.names(), is_counted) && advice.when.evaluate(value_of).truth())
        given.push_back(advice.say);
    }
    return given;
  }

 private:
  struct Advice {
    Expression when;  ///< of the counters
    std::string say;
  };

  Counters counters_in(std::vector<Strings> rows) const {
    // The profiler's own messages may come before the header.
    const auto is_header = [&](const Strings& row) {
      return std::ranges::any_of(row, [&](const std::string& title) { return trim(title) == duration_; });
    };
    rows.erase(rows.begin(), std::ranges::find_if(rows, is_header));
    Counters counters;
    for (const auto& [name, titles] : columns_) {
      double sum = 0;
      double durations = 0;
      for (const Strings& row : rows) {
        const std::optional<double> duration = number_under({duration_}, rows.front(), row);
        const std::optional<double> value = number_under(titles, rows.front(), row);
        if (!duration || !value) continue;
        sum += *duration * *value;
        durations += *duration;
      }
      if (durations > 0 && std::isfinite(sum / durations)) counters[name] = sum / durations;
    }
    return counters;
  }

  Strings command_;
  std::string table_;
  std::string duration_;                    ///< the title of the column by which rows are weighted
  std::map<std::string, Strings> columns_;  ///< the titles that each counter may come under
  std::vector<Advice> advice_;
};

}  // namespace

std::shared_ptr<const Profiler> table_profiler(const Document& section) {
  return std::make_shared<TableProfiler>(section);
}

}  // namespace opsmith
