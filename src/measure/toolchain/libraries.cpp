#include "measure/toolchain/libraries.h"

#include "measure/cache/cache.h"
#include "util/proc/process.h"

namespace opsmith {
namespace {

/// The absolute paths in what ldd printed.
Strings listed_libraries(std::string_view listing) {
  Strings paths;
  for (const std::string& line : split(listing, '\n')) {
    const size_t start = line.find('/');
    if (start != std::string::npos) paths.push_back(line.substr(start, line.rfind(" (") - start));
  }
  return paths;
}

}  // namespace

Strings needed_libraries(const fs::path& program) {
  std::error_code evicted;
  const auto written = fs::last_write_time(program, evicted).time_since_epoch().count();
  const CacheEntry entry("libraries", {program, std::to_string(written)});
  const auto listing = entry.read_or_make([&] { entry.store(run_command({.argv = {"ldd", program}}).out); });
  return listing ? listed_libraries(text_of(*listing)) : Strings{};
}

}  // namespace opsmith
