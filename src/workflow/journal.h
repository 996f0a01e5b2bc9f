#pragma once

#include <functional>

#include "util/fs/files.h"
#include "workflow/event.h"

namespace opsmith {

/// Visits each event of a journal, which may be absent or still growing. A last line that a crash cut
/// short is left out; any other bad line, or an event that `visit` refuses, is an InputError at that line.
void read_journal(const fs::path& file, const std::function<void(const Event&)>& visit);

/// The event with its format set, as a reader of the journal would get it back. One that could not be read, as with a
/// cost that is not a number, is an InputError.
Event as_journalled(Event event);

/// Appends to a journal. The caller holds the workspace's lock, and makes one call at a time.
class JournalWriter {
 public:
  /// Drops a last line that was cut short.
  explicit JournalWriter(fs::path file);

  /// Puts the whole line on the disk, or leaves the file as it was.
  void append(const Event& event);

 private:
  void append_bytes(std::string_view bytes);

  fs::path file_;
  Fd fd_;
  size_t size_ = 0;
};

}  // namespace opsmith
