#include "measure/worker/vendor_overlap.h"

#include <algorithm>
#include <unordered_map>

#include "measure/cache/lease.h"
#include "plugin/device.h"
#include "util/source/token_runs.h"

namespace opsmith {
namespace {

/// Longer than the idioms that any two kernels share.
constexpr size_t run_length = 50;
/// A shorter file is all idiom.
constexpr size_t fewest_tokens = 200;
constexpr size_t longest_boilerplate = 4 * fewest_tokens;

std::vector<uint64_t> runs_in(const std::string& source) { return token_runs(cpp_tokens(source), run_length); }

std::string without_underscores(const std::string& name) { return replace_all(lowercase(name), "_", ""); }

Strings vendor_files_for(const Strings& roots, const Operator& op) {
  const Strings patterns{"*" + without_underscores(op.name) + "*", "*" + without_underscores(op.op_class) + "*"};
  Strings files;
  for (const std::string& root : roots) {
    std::error_code unreadable;
    for (const auto& entry :
         fs::recursive_directory_iterator(root, fs::directory_options::skip_permission_denied, unreadable)) {
      const std::string name = without_underscores(entry.path().native().substr(root.size()));
      if (matches_any({"*.@(h|hpp|cpp|cc|cu|cuh|asc)"}, name) && matches_any(patterns, name) &&
          entry.is_regular_file() && entry.file_size() <= max_tree_bytes)
        files.push_back(entry.path());
    }
  }
  std::ranges::sort(files);
  return files;
}

}  // namespace

std::optional<VendorOverlap> measure_vendor_overlap(const Builder& builder, const Operator& op,
                                                    const FileTree& kernel) {
  const auto& device = builder.target().device;
  if (!device || device->vendor_sources.empty()) return std::nullopt;
  const Strings files = vendor_files_for(builder.toolchain().access().find(device->vendor_sources), op);
  std::unordered_map<uint64_t, const std::string*> vendor_file_of;
  Lease lease(Lease::Use::work);
  for (const std::string& file : files) {
    lease.give_way();
    for (const uint64_t run : runs_in(read_file(file))) vendor_file_of.emplace(run, &file);
  }
  for (const auto& [name, text] : op.source ? op.source_files() : FileTree{}) {
    for (const uint64_t run : runs_in(text)) vendor_file_of.erase(run);
  }
  VendorOverlap most{.vendor_files = static_cast<int>(files.size())};
  for (const auto& [name, text] : kernel) {
    const auto is_it = [&](const std::string& file) { return replace_all(file, "{op}", op.name) == name; };
    const std::vector<uint64_t> runs = token_runs(builder.target().language_of(name).tokens(text), run_length);
    if (std::ranges::any_of(device->boilerplate, is_it) && runs.size() < longest_boilerplate) continue;
    std::map<std::string, size_t> hits;
    std::vector<size_t> starts;
    for (size_t start = 0; runs.size() + run_length > fewest_tokens && start < runs.size(); ++start) {
      const auto found = vendor_file_of.find(runs[start]);
      if (found == vendor_file_of.end()) continue;
      ++hits[*found->second];
      starts.push_back(start);
    }
    const size_t covered = covered_tokens(starts, run_length);
    const double share = static_cast<double>(covered) / static_cast<double>(runs.size() + run_length - 1);
    if (share <= most.share) continue;
    const auto nearest = std::ranges::max_element(hits, {}, [](const auto& entry) { return entry.second; });
    most = {most.vendor_files, name, fs::path(nearest->first).filename(), share};
  }
  return most;
}

}  // namespace opsmith
