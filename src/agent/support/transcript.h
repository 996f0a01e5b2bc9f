#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "util/base/text.h"
#include "util/fs/files.h"

namespace opsmith {

/// Cuts a stream into lines, in bounded memory. Of a longer line than `max_line` only the start is given.
class LineSplitter {
 public:
  static constexpr size_t max_line = size_t{4} << 20U;

  explicit LineSplitter(std::function<void(std::string_view)> on_line) : on_line_(std::move(on_line)) {}
  void feed(std::string_view bytes);
  /// Gives a last line that lacks its newline.
  void finish();

 private:
  std::function<void(std::string_view)> on_line_;
  std::string pending_;
};

/// Appends what an agent prints to a file, with secrets blanked. Past `max_head` it keeps only the last
/// lines, which it writes when it is destroyed, so that a flood fills neither memory nor the disk.
class Transcript {
 public:
  static constexpr size_t max_head = size_t{16} << 20U;
  static constexpr size_t max_tail = size_t{256} << 10U;

  Transcript(const fs::path& file, Strings secrets);
  Transcript(const Transcript&) = delete;
  Transcript& operator=(const Transcript&) = delete;
  ~Transcript();

  void add_line(std::string_view line);

 private:
  Fd file_;
  Strings secrets_;
  size_t written_ = 0;
  size_t dropped_ = 0;
  std::string tail_;
};

}  // namespace opsmith
