#include "measure/toolchain/toolchain.h"

#include <fmt/core.h>
#include <sys/resource.h>
#include <sysexits.h>

#include <algorithm>
#include <fstream>

#include "measure/cache/lease.h"
#include "util/base/clock.h"
#include "util/base/error.h"
#include "util/base/hash.h"
#include "util/data/json.h"
#include "util/fs/durable.h"
#include "util/fs/paths.h"

namespace opsmith {
namespace {

constexpr double step_seconds = 180;
constexpr size_t longest_step_log = size_t{64} << 10U;
constexpr int64_t step_memory = int64_t{8} << 30U;
constexpr int64_t largest_step_output = int64_t{1} << 30U;
/// With less room than this, a failed step may have failed for that.
constexpr size_t room_for_a_step = size_t{64} << 20U;

/// What -march=native depends on.
std::string processor_features() {
  std::ifstream info("/proc/cpuinfo");
  std::string features;
  for (std::string line; std::getline(info, line) && !line.empty();) {
    if (matches_any({"model*", "flags*", "Features*", "CPU part*"}, line)) features += line;
  }
  return features;
}

/// For the programs that a compiler starts itself: its own folder, then the system's, which the sandbox shows. The
/// distribution's programs come first among those, as they are the ones that a vendor's compiler is made for: nvcc
/// refuses a GCC that is newer than itself.
std::string path_beside(const Program& program) {
  Strings folders = split(environment_variable("PATH").value_or(""), ':');
  std::erase_if(folders,
                [](const std::string& folder) { return !folder.starts_with("/usr/") || folder.ends_with("/ccache"); });
  folders.insert(folders.begin(), "/usr/bin");
  if (!program.mounts.empty()) folders.insert(folders.begin(), fs::path(program.words.front()).parent_path());
  return join(folders, ":");
}

/// A folder as one entry of the cache. Links are left out, as they would be followed outside the sandbox.
std::string packed_folder(const fs::path& folder) {
  FileTree files;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (fs::is_regular_file(entry.symlink_status())) files[entry.path().lexically_relative(folder)] = read_file(entry);
  }
  std::string bytes;
  Json::to_cbor(Json(files), bytes);
  return bytes;
}

/// A compiler that could not start or write is not the source's fault.
void blame_surroundings(const std::string& program, const RunResult& run, SandboxKind sandbox) {
  if (run.err.starts_with("bwrap: ")) {
    require_sandbox(sandbox);
    throw SurroundingsError(fmt::format("cannot run {}: {}", program, trim(run.err)));
  }
  if (run.status.code == EX_UNAVAILABLE) throw SurroundingsError(std::string(trim(run.err)));
  require_disk_room(cache_scratch(), room_for_a_step);
}

}  // namespace

Strings expand_command(const Strings& command, const std::map<std::string, Strings>& values) {
  Strings expanded;
  for (const std::string& word : command) {
    const Strings& words = values.contains(word) ? values.at(word) : Strings{word};
    expanded.append_range(words);
  }
  return expanded;
}

FileTree headers_beside(const fs::path& source) {
  FileTree headers;
  for (const auto& entry : fs::directory_iterator(source.parent_path())) {
    if (entry.path().extension() == ".h") headers[entry.path().filename()] = read_file(entry.path());
  }
  return headers;
}

FileTree StepResult::output_files() const { return output ? parse_cbor(*output).get<FileTree>() : FileTree{}; }

Toolchain::Toolchain(const Strings& version_command, SandboxKind sandbox, DeviceAccess access)
    : sandbox_(sandbox),
      access_(std::move(access)),
      compiler_name_(version_command.at(0)),
      compiler_(locate_program(compiler_name_)) {
  // What was built without a sandbox may have read anything, so it is never reused inside one.
  const std::string confinement = sandbox == SandboxKind::none ? "unconfined" : "";
  if (compiler_.starts_unknown_program) {
    version_ = ask_version(version_command);
  } else {
    const CacheEntry entry("version", {join(version_command, " "), compiler_.stamp, access_.identity, confinement});
    if (const auto kept = entry.read_or_make([&] { entry.store(ask_version(version_command)); }))
      version_ = text_of(*kept);
  }
  static const std::string processor = processor_features();
  identity_ = sha256_of_parts({version_, compiler_.stamp, access_.identity, processor, confinement});
}

Program Toolchain::program_of(const Strings& command) const {
  // Any other path is a file of the step itself, such as a script in a target's support folder.
  const bool is_in_step = command.front().contains('/') && !command.front().starts_with('/');
  if (command.front() == compiler_name_) return compiler_;
  return is_in_step ? Program{.words = {command.front()}} : locate_program(command.front());
}

Command Toolchain::confined(const Strings& argv, const std::vector<Mount>& mounts, const fs::path& directory) const {
  const Program program = program_of(argv);
  Command command{.argv = program.words,
                  .environment = {{"PATH", path_beside(compiler_)}, {"TMPDIR", "/out"}, {"LC_ALL", "C"}},
                  .directory = directory,
                  .limits = {{RLIMIT_DATA, step_memory}, {RLIMIT_FSIZE, largest_step_output}, {RLIMIT_CORE, 0}}};
  command.argv.insert(command.argv.end(), argv.begin() + 1, argv.end());
  command.environment.insert(program.environment.begin(), program.environment.end());
  if (compiler_name_ == host_compiler) command.environment["CXX"] = join(compiler_.words, " ");
  SandboxPolicy policy;
  policy.add_system_programs();
  for (const std::vector<Mount>* more : {&compiler_.mounts, &program.mounts, &mounts})
    policy.mounts.insert(policy.mounts.end(), more->begin(), more->end());
  access_.grant(command, policy);
  return sandboxed(command, policy, sandbox_);
}

void Toolchain::grant_runtime(Command& command, SandboxPolicy& policy) const {
  policy.mounts.append_range(compiler_.mounts);
  access_.grant(command, policy);
  // A toolkit outside /usr has its runtime beside its compiler, where the loader would not look.
  for (const Mount& mount : compiler_.mounts) {
    if (!matches_any({"lib?(64)"}, mount.host.filename())) continue;
    std::string& folders = command.environment["LD_LIBRARY_PATH"];
    folders += (folders.empty() ? "" : ":") + mount.host.string();
  }
}

std::string Toolchain::ask_version(const Strings& version_command) const {
  const TempDir folder(cache_scratch());
  const RunResult result = run_command(confined(version_command, {{folder.path(), "/out", Access::write}}, "/"));
  if (result.ok()) return result.out;
  if (result.err.starts_with("bwrap: ")) require_sandbox(sandbox_);
  if (result.status.code == EX_UNAVAILABLE) throw SurroundingsError(std::string(trim(result.err)));
  throw SurroundingsError(fmt::format(
      "{} failed: {}\nA compiler runs in a sandbox that shows /usr and the compiler's own installation. If this one "
      "only starts another, name that one in PATH or CXX.",
      join(compiler_.words, " "), tail(trim(result.err), 500)));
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
  const fs::path output = folder.path() / "out/output";
  make_folder(step.fills_folder ? output : output.parent_path());
  std::vector<Mount> mounts{{folder.path() / "work", step_folder}, {output.parent_path(), "/out", Access::write}};
  if (!precompiled.empty()) {
    write_file(folder.path() / "preamble/preamble.h", step.preamble);
    std::error_code evicted;  // then the compiler reads the header itself
    fs::create_hard_link(precompiled, folder.path() / "preamble/preamble.h.gch", evicted);
    mounts.push_back({folder.path() / "preamble", "/preamble"});
  }

  const RunResult run = run_giving_way(confined(step.command, mounts, step_folder),
                                       {.timeout_seconds = step_seconds, .max_output = longest_step_log});
  result.cached = false;
  result.timed_out = run.timed_out;
  const std::string program = fs::path(program_of(step.command).words.front()).filename();
  result.log = run.timed_out ? fmt::format("{} did not end in {} seconds.", program, step_seconds) : run.out + run.err;
  const fs::file_type expected = step.fills_folder ? fs::file_type::directory : fs::file_type::regular;
  if (!run.ok() || fs::symlink_status(output).type() != expected) {
    blame_surroundings(program, run, sandbox_);
    return false;
  }
  if (step.fills_folder) {
    entry.store(packed_folder(output));
  } else {
    entry.adopt(output);
  }
  return true;
}

bool Toolchain::execute_with_preamble(const Step& step, const CacheEntry& entry, StepResult& result) const {
  const CacheEntry header("header", {identity_, sha256_of_parts(step.precompile), step.preamble});
  if (!header.is_whole()) {
    const Fd held = header.lock();
    // If this fails, the compiler reads the header itself and reports the error where it belongs.
    if (!header.is_whole()) execute({step.precompile, {{"preamble.h", step.preamble}}}, {}, header, result);
  }
  const bool was_there = header.is_whole();
  if (execute(step, header.path(), entry, result)) return true;
  // The failure may be the header's: is_whole trusts an earlier check, while read checks it and drops it if damaged.
  return was_there && !header.read() && execute(step, header.path(), entry, result);
}

StepResult Toolchain::run(const Step& step) const {
  const Stopwatch watch;
  const CacheEntry entry(
      "build", {identity_, program_of(step.command).stamp, sha256_of_parts(step.command), tree_sha256(step.files)});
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
