#include "agent/support/transcript.h"

#include <fcntl.h>

#include <algorithm>

#include "agent/support/secrets.h"
#include "util/base/error.h"

namespace opsmith {

void LineSplitter::feed(std::string_view bytes) {
  while (!bytes.empty()) {
    const size_t end = std::min(bytes.find('\n'), bytes.size());
    pending_ += bytes.substr(0, std::min(end, max_line - pending_.size()));
    if (end == bytes.size()) return;
    on_line_(pending_);
    pending_.clear();
    bytes.remove_prefix(end + 1);
  }
}

void LineSplitter::finish() {
  if (!pending_.empty()) feed("\n");
}

Transcript::Transcript(const fs::path& file, Strings secrets)
    : file_(open(file.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666)), secrets_(std::move(secrets)) {
  if (!file_) throw_errno("write " + file.string());
  written_ = fs::file_size(file);
}

Transcript::~Transcript() {
  if (dropped_ > 0) write_all(file_.get(), "[" + std::to_string(dropped_) + " bytes are left out]\n");
  write_all(file_.get(), tail_);
}

void Transcript::add_line(std::string_view line) {
  // Redact first and shorten afterwards: a key that was cut in half would no longer be recognized.
  const std::string shown = head(redact(std::string(line), secrets_), max_tail) + '\n';
  if (written_ < max_head) {
    if (!write_all(file_.get(), shown)) throw_errno("log the agent's output");
    written_ += shown.size();
    return;
  }
  tail_ += shown;
  if (tail_.size() > 2 * max_tail) {
    dropped_ += tail_.size() - max_tail;
    tail_.erase(0, tail_.size() - max_tail);
  }
}

}  // namespace opsmith
