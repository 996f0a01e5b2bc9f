#include "measure/truth/inductor_cache.h"

#include <fstream>

#include "measure/truth/python_helper.h"
#include "util/data/json.h"

namespace opsmith {
namespace {

/// A compiled case takes under 1 MiB. A larger folder than this is not kept.
constexpr uintmax_t max_inductor_bytes = uintmax_t{256} << 20U;

/// Inductor compiles for the processor that it runs on, and several machines may share one cache.
std::string processor_features() {
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    if (line.starts_with("flags") || line.starts_with("Features")) return line;
  }
  return "";
}

CacheEntry inductor_entry(const Reference& reference, Strings variant) {
  variant.insert(variant.end(), {reference.identity(), pytorch_identity(), processor_features()});
  return {"inductor", variant};
}

}  // namespace

InductorCache::InductorCache(const Reference& reference, Strings variant)
    : entry_(inductor_entry(reference, std::move(variant))) {
  const std::optional<Mapping> kept = entry_.read();
  if (!kept) return;
  const Json packed = parse_cbor(std::string(text_of(*kept)));
  if (!packed.is_object()) return;
  unpacked_ = packed.get<FileTree>();
  write_tree(folder(), unpacked_);
}

void InductorCache::keep() const {
  FileTree files;
  uintmax_t bytes = 0;
  for (const auto& file : fs::recursive_directory_iterator(folder(), fs::directory_options::skip_permission_denied)) {
    // A link could name a file outside the sandbox.
    if (file.is_symlink() || !file.is_regular_file()) continue;
    bytes += file.file_size();
    if (bytes > max_inductor_bytes) return;
    files[file.path().lexically_relative(folder())] = read_file(file.path());
  }
  if (files == unpacked_) return;
  std::string packed;
  Json::to_cbor(Json(files), packed);
  entry_.store(packed);
}

}  // namespace opsmith
