#include "workflow/journal.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "util/data/json.h"
#include "util/fs/durable.h"

namespace opsmith {
namespace {

/// Only the last line can be torn, as each is on the disk before the next is begun. A kill cuts it short, and a power
/// cut may also leave zeros in it.
std::string whole_lines(const fs::path& file) {
  std::string text = fs::exists(file) ? read_file(file) : "";
  if (text.empty()) return text;
  const size_t break_before = std::string_view(text).substr(0, text.size() - 1).rfind('\n');
  const size_t last_start = break_before == std::string_view::npos ? 0 : break_before + 1;
  const std::string_view last = std::string_view(text).substr(last_start);
  const bool has_zeros = last.contains('\0');
  const bool is_cut_short = !last.ends_with('\n') && !Json::accept(last);
  if (has_zeros || is_cut_short) text.resize(last_start);
  return text;
}

Event parse_event(const std::string& line) {
  const Json json = parse_json(line, "the event");
  require_format(json, Event::newest_format, "the event");
  return json_as<Event>(json, "the event");
}

}  // namespace

Event as_journalled(Event event) {
  if (event.event == Event::Kind::reverified) event.format = 2;
  return parse_event(dump_json(event));
}

void read_journal(const fs::path& file, const std::function<void(const Event&)>& visit) {
  int number = 0;
  for (const std::string& line : split(whole_lines(file), '\n')) {
    ++number;
    if (trim(line).empty()) continue;
    blaming({file, number}, [&] { visit(parse_event(line)); });
  }
}

JournalWriter::JournalWriter(fs::path file) : file_(std::move(file)) {
  const std::string kept = whole_lines(file_);
  size_ = kept.size();
  fd_ = Fd(open(file_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
  if (!fd_) throw_errno("write " + file_.string());
  if (fs::file_size(file_) != size_) fs::resize_file(file_, size_);
  if (!kept.empty() && kept.back() != '\n') append_bytes("\n");
  if (kept.empty()) sync_path(file_.parent_path());
}

void JournalWriter::append(const Event& event) { append_bytes(dump_json(event) + "\n"); }

void JournalWriter::append_bytes(std::string_view bytes) {
  if (write_all(fd_.get(), bytes) && fdatasync(fd_.get()) == 0) {
    size_ += bytes.size();
    return;
  }
  const int cause = errno;
  if (ftruncate(fd_.get(), static_cast<off_t>(size_)) != 0) fd_.close();  // nothing may follow half a line
  errno = cause;
  throw_errno("write " + file_.string());
}

}  // namespace opsmith
