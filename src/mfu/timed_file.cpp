#include "mfu/timed_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <set>

#include "mfu/json_text.h"
#include "util/data/json.h"
#include "util/data/yaml.h"

namespace opsmith::mfu {
namespace {

/// Null where `object` is no object or lacks the key.
const Json& member_of(const Json& object, std::string_view key) {
  static const Json absent;
  const auto found = object.find(key);
  return found == object.end() ? absent : *found;
}

double median_time(const Json& times) {
  std::vector<double> all;
  for (const Json& written : times.is_array() ? times : Json::array({times})) {
    const Json time = unquoted(written);
    if (!time.is_number() || time <= 0) throw InputError("a time must be a number above zero, not " + dump_json(time));
    all.push_back(time.get<double>());
  }
  if (all.empty()) throw InputError("its list of times is empty");
  std::ranges::sort(all);
  return all[all.size() / 2] / 2 + all[(all.size() - 1) / 2] / 2;
}

/// What a case says of its own work comes before any formula.
void take_own_work(const Json& entry, Problem& problem) {
  const auto take = [&](const char* key, std::optional<double>& amount) {
    const Json written = unquoted(member_of(entry, key));
    if (written.is_null()) return;
    if (!written.is_number()) throw InputError(fmt::format("its {} is not a number", key));
    amount = written.get<double>();
  };
  take("flops", problem.flops);
  take("bytes", problem.bytes);
  take("transcendentals", problem.transcendentals);
  if (problem.flops == 0 && !problem.bytes) throw InputError("its flops is zero");
}

void require_dtype(const Problem& problem) {
  if (problem.dtype.empty()) throw InputError("the file names no dtype for it; give one with --dtype");
}

/// A case's name, and how to read the rest, which may fail for this case alone.
struct ListedCase {
  std::string name;
  std::function<std::pair<Work, double>()> read;
};

std::pair<Work, double> read_own_case(const Json& document, const Json& entry, Problem problem) {
  for (const auto& [name, size] : member_of(entry, "dims").items()) {
    if (unquoted(size).is_number()) problem.dims[name] = unquoted(size).get<double>();
  }
  if (const Json& dtype = member_of(entry, "dtype"); dtype.is_string()) problem.dtype = dtype;
  require_dtype(problem);
  take_own_work(entry, problem);
  Work work = work_of(problem);
  const Json& compute = member_of(member_of(member_of(document, "precision"), "policy"), "compute");
  if (compute.is_string() && !compute.get<std::string>().empty()) work.dtype = compute;
  return {work, median_time(member_of(entry, "us"))};
}

std::string own_case_name(const Json& entry) {
  if (const Json& name = member_of(entry, "name"); name.is_string()) return name;
  Strings words;
  for (const auto& [name, size] : member_of(entry, "dims").items())
    words.push_back(name + "=" + dump_json(unquoted(size)));
  if (const Json& dtype = member_of(entry, "dtype"); dtype.is_string()) words.push_back(dtype);
  return join(words, " ");
}

/// ascendc-port-orchestrator lists a time under its shape alone. The dtype and the work are then taken from the
/// precision case of the same shape.
void take_precision_cases(const Json& document, const Json& shape, Problem& problem) {
  std::map<std::string, const Json*> by_dtype;
  for (const Json& entry : member_of(member_of(document, "precision"), "cases")) {
    if (member_of(entry, "MKN") != shape) continue;
    const Json& dtype = member_of(entry, "dtype");
    const Json*& kept = by_dtype[dtype.is_string() ? canonical_dtype(dtype) : ""];
    if (kept == nullptr || entry.contains("flops")) kept = &entry;
  }
  if (by_dtype.size() > 1) by_dtype.erase("");
  const auto chosen = by_dtype.size() == 1 ? by_dtype.begin() : by_dtype.find(problem.dtype);
  if (chosen != by_dtype.end()) {
    if (!chosen->first.empty()) problem.dtype = chosen->first;
    take_own_work(*chosen->second, problem);
  } else if (!by_dtype.empty()) {
    throw InputError(
        fmt::format("this shape was checked in {}, and its one time does not say which; choose with --dtype",
                    join(keys_of(by_dtype), " and ")));
  }
}

std::pair<Work, double> read_original_case(const Json& document, const std::string& key, const Json& times,
                                           Problem problem) {
  const Strings names = dims_of(problem.op_class);
  const Json shape = Json::parse(key, nullptr, false);
  const bool is_list_of_sizes = shape.is_array() && std::ranges::all_of(shape, &Json::is_number_integer);
  const bool fits_the_class = names.empty() || shape.size() == names.size();
  if (!is_list_of_sizes || !fits_the_class) {
    throw InputError("its key is not a list of the sizes " + join(names, ", "));
  }
  for (size_t i = 0; i < names.size(); ++i) problem.dims[names[i]] = shape[i].get<double>();
  take_precision_cases(document, shape, problem);
  require_dtype(problem);
  return {work_of(problem), median_time(times)};
}

/// Each case's `read` holds references to `document` and `kind`, which must outlive it.
std::vector<ListedCase> list_cases(const Json& document, const Problem& kind) {
  const Json& performance = member_of(document, "performance");
  std::vector<ListedCase> listed;
  std::set<std::string> seen;
  for (const char* table : {"ours_us_two_runs", "ours_us"}) {
    const Json& times = member_of(performance, table);
    for (auto time = times.begin(); times.is_object() && time != times.end(); ++time) {
      if (!seen.insert(time.key()).second) continue;
      listed.push_back({time.key(), [&, time] { return read_original_case(document, time.key(), *time, kind); }});
    }
  }
  if (!listed.empty() || !member_of(performance, "cases").is_array()) return listed;
  for (const Json& entry : performance["cases"])
    listed.push_back({own_case_name(entry), [&] { return read_own_case(document, entry, kind); }});
  return listed;
}

}  // namespace

TimedFile::TimedFile(const fs::path& file, const Problem& kind, const Launch& launch)
    : file_(file), text_(read_file(file, size_t{16} << 20U)) {
  const Json document = parse_foreign_json(text_, file);
  if (document.contains("format")) require_format(document, 1, file);
  const auto listed = list_cases(document, kind);
  if (listed.empty()) {
    throw InputError({file}, "has no times in performance.cases, performance.ours_us_two_runs or performance.ours_us");
  }
  for (const ListedCase& entry : listed) {
    try {
      const auto [work, us] = entry.read();
      cases_.push_back({entry.name, work, us, launch});
    } catch (const InputError& error) {
      unreadable_.push_back({entry.name, error.what()});
    }
  }
}

CeilingReport TimedFile::assess(const Profile& hardware) const {
  CeilingReport report = assess_cases(hardware, cases_);
  report.skipped.insert(report.skipped.begin(), unreadable_.begin(), unreadable_.end());
  report.all_cases_done = report.all_cases_done && unreadable_.empty();
  return report;
}

void TimedFile::inject(const CeilingReport& report) const {
  const fs::path real = fs::canonical(file_);
  const fs::perms permissions = fs::status(real).permissions();
  write_file(real, with_member(text_, "mfu_ceiling", report));
  fs::permissions(real, permissions);
}

}  // namespace opsmith::mfu
