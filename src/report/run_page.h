#pragma once

// What the page of one workspace shows. The script in page/ draws it.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/workspace/summary.h"
#include "report/confined.h"

namespace opsmith::report {

/// One stay in a state of the workflow.
struct Visit {
  std::string state;
  std::string why;
  Facts facts;  ///< those that led here
  double seconds = 0;
  std::vector<int> attempts;  ///< that began here
};
OPSMITH_DECLARE_JSON(Visit);

/// What evidence.json says for the gates that passed, about which a verdict is silent.
struct Observations {
  int planned_trials = 0;
  int trials = 0;
  int held_back_trials = 0;
  int repeated_trials = 0;
  int64_t values = 0;
  std::optional<int> sanitizer_trials;
  Strings imported_symbols;
  std::string build_log;
  TimeSpent seconds;
};
OPSMITH_DECLARE_JSON(Observations);

struct AttemptDetail {
  std::string approach;
  bool promoted = false;
  /// With only the worst precision cases, and without the sizes of those that are held back.
  std::optional<Verification> verification;
  std::optional<Observations> observed;
  std::optional<std::map<std::string, size_t>> files;  ///< each one's place in RunPage::sources
  Strings notes;                                       ///< why something above is absent
};
OPSMITH_DECLARE_JSON(AttemptDetail);

struct PhaseDetail {
  std::vector<Visit> path;
  std::vector<AttemptDetail> attempts;  ///< in the order of the summary's
};
OPSMITH_DECLARE_JSON(PhaseDetail);

struct RunPage {
  Summary summary;
  std::string description;
  std::string lane;
  std::string started;
  std::vector<PhaseDetail> phases;
  Strings sources;  ///< each distinct file once
};
OPSMITH_DECLARE_JSON(RunPage);

/// Bounds the bulky parts of a page. The best attempts are served first, then the latest.
struct Allowance {
  size_t source_bytes = size_t{32} << 20U;
  size_t evidence_files = 500;

  /// The share of each of `runs` pages in one file.
  static Allowance among(size_t runs);
};

/// As Workspace::open, but it reads nothing outside `confined`.
Workspace open_workspace(const Confined& confined, const fs::path& folder);

/// A damaged file of an attempt becomes a note on that attempt.
RunPage read_run_page(const Confined& confined, const fs::path& folder, Allowance allowance);

}  // namespace opsmith::report
