#pragma once

#include <optional>
#include <string>
#include <vector>

#include "util/base/text.h"
#include "util/fs/file_tree.h"

namespace opsmith::tune {

/// For each mark, the index of one of its choices.
using Point = std::vector<size_t>;

bool is_python(const std::string& file);

/// A line such as `constexpr int tile = 8;  // tune: 4 8 16`, or in Python `tile = 8  # tune: 4 8 16`.
struct Mark {
  std::string file;
  size_t offset = 0;  ///< of the written value
  size_t length = 0;
  std::string name;
  Strings choices;  ///< the written value among them; ascending if all are numbers
  size_t written = 0;
};

/// A kernel, and the variants of it that its marks allow.
class MarkedKernel {
 public:
  explicit MarkedKernel(FileTree kernel);

  const std::vector<Mark>& marks() const { return marks_; }
  /// Each `tune:` comment that cannot be used, with its place and the cause.
  const Strings& faults() const { return faults_; }

  /// The same for all variants of one kernel.
  std::string family() const;
  /// Which of this kernel's variants a kernel of its family is, if any.
  std::optional<Point> locate(const MarkedKernel& relative) const;
  FileTree variant(const Point& point) const;
  /// "tile=8 unroll=2".
  std::string describe(const Point& point) const;

 private:
  void read_marks(const std::string& file, const std::string& text);
  FileTree with_values(const Strings& values) const;

  FileTree kernel_;
  std::vector<Mark> marks_;
  Strings faults_;
};

}  // namespace opsmith::tune
