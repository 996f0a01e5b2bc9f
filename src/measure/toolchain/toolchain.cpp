#include "measure/toolchain/toolchain.h"

#include <fmt/core.h>
#include <sys/resource.h>
#include <sysexits.h>

#include <algorithm>
#include <fstream>

#include "util/base/clock.h"
#include "util/base/error.h"
#include "util/base/hash.h"
#include "util/fs/durable.h"
#include "util/fs/paths.h"

namespace opsmith {
namespace {

constexpr double step_seconds = 180;

/// What -march=native depends on.
std::string processor_features() {
  std::ifstream info("/proc/cpuinfo");
  std::string features;
  for (std::string line; std::getline(info, line) && !line.empty();) {
    if (matches_any({"model*", "flags*", "Features*", "CPU part*"}, line)) features += line;
  }
  return features;
}

/// Asked once for each installed copy of the program.
std::string version_text(const Strings& command) {
  const auto program = find_program(command.at(0));
  if (!program) throw SurroundingsError(fmt::format("the compiler {} is not in PATH", command[0]));
  const fs::path real = fs::canonical(*program);
  const CacheEntry entry("version", {join(command, " "), real, std::to_string(fs::file_size(real)),
                                     std::to_string(fs::last_write_time(real).time_since_epoch().count())});
  const auto text = entry.read_or_make([&] {
    const RunResult result = run_command({.argv = command, .environment = inherited_environment()});
    if (!result.ok()) throw SurroundingsError(fmt::format("{} failed: {}", join(command, " "), tail(result.err, 500)));
    entry.store(result.out);
  });
  return text ? std::string(text_of(*text)) : "";
}

/// The system's folders, which the sandbox shows. A wrapper such as ccache's would want a home.
std::string compiler_path() {
  Strings folders = split(environment_variable("PATH").value_or(""), ':');
  std::erase_if(folders,
                [](const std::string& folder) { return !folder.starts_with("/usr/") || folder.ends_with("/ccache"); });
  folders.emplace_back("/usr/bin");
  return join(folders, ":");
}

/// A compiler that could not start or write is not the source's fault.
void blame_surroundings(const Step& step, const RunResult& run, SandboxKind sandbox) {
  if (run.err.starts_with("bwrap: ")) {
    require_sandbox(sandbox);
    throw SurroundingsError(fmt::format("cannot run {}: {}", step.command[0], trim(run.err)));
  }
  if (run.status.code == EX_UNAVAILABLE) throw SurroundingsError(std::string(trim(run.err)));
  require_disk_room(cache_scratch(), size_t{64} << 20U);
}

}  // namespace

Strings expand_command(const Strings& command, const std::map<std::string, Strings>& values) {
  Strings expanded;
  for (const std::string& word : command) {
    const Strings& words = values.contains(word) ? values.at(word) : Strings{word};
    expanded.insert(expanded.end(), words.begin(), words.end());
  }
  return expanded;
}

Toolchain::Toolchain(const Strings& version_command, SandboxKind sandbox, DeviceAccess access)
    : sandbox_(sandbox), access_(std::move(access)), version_(version_text(version_command)) {
  static const std::string processor = processor_features();
  // What was built without a sandbox may have read anything, so it is never reused inside one.
  identity_ =
      sha256_of_parts({version_ + access_.identity, processor, sandbox == SandboxKind::none ? "unconfined" : ""});
}

std::string Toolchain::description() const {
  const Strings lines = split(version_, '\n');
  const auto named =
      std::ranges::find_if(lines, [](const std::string& line) { return matches_any({"*[0-9].[0-9]*"}, line); });
  return named != lines.end() ? *named : std::string(trim(version_));
}

bool Toolchain::execute(const Step& step, const fs::path& precompiled, const CacheEntry& entry,
                        StepResult& result) const {
  const TempDir folder(cache_scratch());
  write_tree(folder.path() / "work", step.files);
  fs::create_directory(folder.path() / "out");
  // A toolkit keeps its own path, and may well lie under a /work.
  const char* inside = access_.mounts.empty() ? "/work" : "/.kernel";
  SandboxPolicy policy;
  policy.add_system_programs();
  policy.mounts.insert(policy.mounts.end(),
                       {{folder.path() / "work", inside}, {folder.path() / "out", "/out", Access::write}});
  if (!precompiled.empty()) {
    write_file(folder.path() / "preamble/preamble.h", step.preamble);
    std::error_code evicted;  // then the compiler reads the header itself
    fs::create_hard_link(precompiled, folder.path() / "preamble/preamble.h.gch", evicted);
    policy.mounts.push_back({folder.path() / "preamble", "/preamble"});
  }
  Command command{.argv = step.command,
                  .environment = {{"PATH", compiler_path()}, {"TMPDIR", "/out"}, {"LC_ALL", "C"}},
                  .directory = inside,
                  .limits = {{RLIMIT_DATA, int64_t{8} << 30U}, {RLIMIT_FSIZE, int64_t{1} << 30U}, {RLIMIT_CORE, 0}}};
  access_.grant(command, policy);
  const RunResult run =
      run_command(sandboxed(command, policy, sandbox_), {.timeout_seconds = step_seconds, .max_output = 65536});
  result.cached = false;
  result.timed_out = run.timed_out;
  result.log =
      run.timed_out ? fmt::format("{} did not end in {} seconds.", step.command[0], step_seconds) : run.out + run.err;
  if (!run.ok() || !fs::is_regular_file(fs::symlink_status(folder.path() / "out/output"))) {
    blame_surroundings(step, run, sandbox_);
    return false;
  }
  entry.adopt(folder.path() / "out/output");
  return true;
}

bool Toolchain::execute_with_preamble(const Step& step, const CacheEntry& entry, StepResult& result) const {
  const CacheEntry header("header", {identity_, sha256_of_parts(step.precompile), step.preamble});
  if (!header.is_whole()) {
    const FileLock held = header.lock();
    // If this fails, the compiler reads the header itself and reports the error where it belongs.
    if (!header.is_whole()) execute({step.precompile, {{"preamble.h", step.preamble}}}, {}, header, result);
  }
  const bool was_there = header.is_whole();
  if (execute(step, header.path(), entry, result)) return true;
  // A disk may also decay without a restart.
  return was_there && !header.read() && execute(step, header.path(), entry, result);
}

StepResult Toolchain::run(const Step& step) const {
  const Stopwatch watch;
  const CacheEntry entry("build", {identity_, sha256_of_parts(step.command), tree_sha256(step.files)});
  StepResult result{.file = entry.path()};
  bool succeeded = false;
  const auto made = entry.read_or_make([&] {
    succeeded = step.preamble.empty() ? execute(step, {}, entry, result) : execute_with_preamble(step, entry, result);
  });
  if (succeeded && !made)
    throw SurroundingsError("the cache has lost a build that was just stored in " + cache_dir().string());
  if (made) result.output = text_of(*made);
  result.seconds = watch.seconds();
  return result;
}

}  // namespace opsmith
