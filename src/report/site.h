#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "batch/output/summary.h"
#include "report/run_page.h"

namespace opsmith::report {

/// The list of operators. Workspaces that no batch made are listed in a batch's form too.
struct Index {
  enum class Kind { one_run, runs, batch };
  struct Place {
    Confined confined;
    fs::path folder;
  };

  Kind kind = Kind::runs;
  batch::BatchSummary summary;
  std::vector<Place> places;  ///< of each of summary.ops
};

/// The two kinds of document that the page's script reads, as JSON.
std::string index_document(const Index& index);
struct RunDocument {
  std::string json;
  std::string problem;  ///< why the workspace cannot be shown, which the JSON then says too
};
RunDocument run_document(const Index::Place& place, Allowance allowance);

/// What a report shows: one batch, or workspaces and folders of them. Any thread may ask it.
class Site {
 public:
  explicit Site(const std::vector<fs::path>& folders);

  /// As the files are now. A damaged workspace among several becomes a row with ERROR.
  Index index() const;

 private:
  struct KnownRow {
    std::string stamp;
    batch::OpRow row;
  };

  Index index_of_runs() const;
  batch::OpRow row_of(const Index::Place& place) const;

  std::vector<Confined> folders_;
  mutable std::mutex mutex_;
  /// Spares reading every journal each time that a live page asks.
  mutable std::map<fs::path, KnownRow> known_;
};

}  // namespace opsmith::report
