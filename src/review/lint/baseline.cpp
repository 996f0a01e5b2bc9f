#include "review/lint/baseline.h"

#include <fmt/core.h>

#include <set>

#include "util/data/document.h"
#include "util/data/json.h"

namespace opsmith::review {

Baseline::Baseline(const fs::path& file) {
  for (const Document& entry : Document::load(file, "lint-baseline").items()) {
    // The baselines of ascendc-port-orchestrator use other keys for two of the checks, and are read too.
    const Identity key{entry["check"].text(), fs::path(entry["file"].text()).lexically_normal(),
                       entry["mode"].text(entry["literal"].text(entry["plugin"].text())),
                       entry["func"].text(entry["method"].text())};
    entries_.emplace(key, Entry{entry["reason"].text(), entry.where()});
  }
}

Baseline::Identity Baseline::identity(const Finding& finding) {
  return {finding.check_name(), finding.file, finding.mode, finding.func};
}

Strings Baseline::stale_entries(const Findings& findings) const {
  auto unused = entries_;
  for (const Finding& finding : findings) unused.erase(identity(finding));
  Strings lines;
  lines.reserve(unused.size());
  for (const auto& [key, entry] : unused) {
    lines.push_back(fmt::format("{}:{}: stale entry: {} has no {} for '{}'", entry.where.file, entry.where.line,
                                key.file, key.check, key.func.empty() ? key.mode : key.func));
  }
  return lines;
}

void Baseline::add_reasons(const Baseline& other) {
  for (const auto& [key, entry] : other.entries_) {
    if (entries_[key].reason.empty()) entries_[key] = entry;
  }
}

void Baseline::write(const fs::path& file, const Findings& findings) const {
  std::set<Identity> keys;
  for (const Finding& finding : findings) keys.insert(identity(finding));
  Json list = Json::array();
  for (const Identity& key : keys) {
    Json item{{"check", key.check}, {"file", key.file}};
    if (!key.mode.empty()) item["mode"] = key.mode;
    if (!key.func.empty()) item["func"] = key.func;
    if (entries_.contains(key) && !entries_.at(key).reason.empty()) item["reason"] = entries_.at(key).reason;
    list.push_back(std::move(item));
  }
  write_json(file, list);
}

}  // namespace opsmith::review
