#include "agent/support/memory_limit.h"

#include <fmt/core.h>

#include <fstream>

#include "agent/support/options.h"

namespace opsmith {
namespace {

/// Of a process and its descendants, without the pages of files. One that has just ended counts as nothing.
double resident_megabytes(pid_t pid) {
  const fs::path process = fs::path("/proc") / std::to_string(pid);
  double total = 0;
  std::ifstream status(process / "status");
  for (std::string word; status >> word;) {
    if (double kib = 0; (word == "RssAnon:" || word == "RssShmem:") && status >> kib) total += kib / 1024;
  }
  std::error_code ended;
  for (fs::directory_iterator task(process / "task", ended); task != fs::end(task); task.increment(ended)) {
    std::ifstream children(task->path() / "children");
    for (pid_t child = 0; children >> child;) total += resident_megabytes(child);
  }
  return total;
}

}  // namespace

MemoryLimit::MemoryLimit(pid_t program, const BackendOptions& options)
    : program_(program), megabytes_(number_option(options, option).value_or(0)) {}

std::optional<std::string> MemoryLimit::exceeded() {
  if (megabytes_ == 0 || since_poll_.seconds() < poll_seconds) return std::nullopt;
  since_poll_ = {};
  if (resident_megabytes(program_) <= megabytes_) return std::nullopt;
  return fmt::format("stopped at the limit of {:g} MiB of memory (-B {})", megabytes_, option);
}

}  // namespace opsmith
