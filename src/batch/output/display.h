#pragma once

#include <map>
#include <string>

#include "batch/output/summary.h"

namespace opsmith::batch {

/// The progress bar, the estimate and the operators at work, cut to fit.
std::string live_table(const BatchSummary& summary, size_t columns, size_t lines);

/// Progress on stderr: a line for each operator that ends and, on a terminal, a live table below them. It silences
/// the engines' own progress, which many runs at once would make unreadable, unless that is verbose.
class Display {
 public:
  Display();
  Display(const Display&) = delete;
  Display& operator=(const Display&) = delete;
  ~Display();

  void show(const BatchSummary& summary);

 private:
  std::string news(const BatchSummary& summary);

  bool is_shown_;
  bool is_live_;
  std::map<std::string, Standing> last_;
};

}  // namespace opsmith::batch
