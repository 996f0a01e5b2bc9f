#include "measure/truth/python_helper.h"

#include <fmt/core.h>
#include <sys/resource.h>

#include <array>

#include "util/data/json.h"
#include "util/fs/paths.h"

namespace opsmith {
namespace {

/// Prints the installation's program, prefixes, search path and PyTorch's first file, a line each. It does not import
/// torch.
constexpr const char* locate_installation = R"(
import importlib.util, sys
del sys.path[0]
if importlib.util.find_spec("torch") is None: sys.exit("it has no module torch")
print(sys.executable)
print(sys.prefix, sys.base_prefix, sep=":")
print(*sys.path, sep=":")
print(importlib.util.find_spec("torch").origin)
)";

struct Installation {
  std::string executable;
  Strings prefixes;
  Strings search_path;
  fs::path torch;
};

Installation find_installation() {
  const auto refuse = [](std::string_view cause) {
    return SurroundingsError(
        fmt::format("this needs PyTorch, and '{}' cannot supply it: {}\nSet OPSMITH_PYTHON to a Python that has it.",
                    python_name(), cause));
  };
  const std::optional<fs::path> python = find_program(python_name());
  if (!python) throw refuse("there is no such program");
  const RunResult said = run_command({.argv = {*python, "-c", locate_installation},
                                      .environment = {{"HOME", environment_variable("HOME").value_or("/")},
                                                      {"PATH", environment_variable("PATH").value_or("/usr/bin")}},
                                      .directory = "/"});
  const Strings lines = split(trim(said.out), '\n');
  if (!said.ok() || lines.size() != 4) throw refuse(said.err.empty() ? "it is not Python" : tail(trim(said.err), 500));
  return {lines[0], split(lines[1], ':'), split(lines[2], ':'), lines[3]};
}

fs::path helper_folder() { return resource_dir() / "opsmith_torch"; }

SandboxPolicy helper_policy(const Installation& python, const fs::path& folder) {
  SandboxPolicy policy{.mounts = {{"", "/tmp"}}};
  policy.add_system_programs();
  Strings paths = python.search_path;
  paths.emplace_back("/sys/devices/system/cpu");  // PyTorch's libraries size their blocks by the caches
  // Not the whole prefix, which may be a home folder.
  for (const fs::path prefix : python.prefixes) {
    for (const char* part : {"bin", "include", "lib", "lib64", "pyvenv.cfg"}) paths.push_back(prefix / part);
  }
  for (const std::string& path : paths) {
    if (!is_within(path, "/usr")) policy.mounts.push_back({path, path, Access::read, true});
  }
  policy.mounts.push_back({helper_folder(), "/helper/opsmith_torch"});
  policy.mounts.push_back({folder, "/model"});
  return policy;
}

Json describe_tensor(const Tensor& tensor) {
  Strings shape;
  for (const Expression& extent : tensor.shape) shape.push_back(extent.text());
  Json described{{"name", tensor.name},
                 {"role", std::array{"input", "output", "inout"}.at(static_cast<size_t>(tensor.role))},
                 {"dtype", tensor.dtype ? traits(*tensor.dtype).name : "real"},
                 {"shape", shape},
                 {"when", tensor.when ? tensor.when->text() : "true"}};
  if (tensor.range) described["range"] = Strings{tensor.range->low.text(), tensor.range->high.text()};
  return described;
}

}  // namespace

std::string python_name() { return environment_variable("OPSMITH_PYTHON").value_or("python3"); }

std::string pytorch_identity() {
  const fs::path torch = find_installation().torch;
  std::error_code unreadable;
  return fmt::format("{} {}", torch.string(), fs::last_write_time(torch, unreadable).time_since_epoch().count());
}

bool is_torch_compile_wanted() { return environment_variable("OPSMITH_TORCH_COMPILE") != "0"; }

FileTree helper_sources() {
  FileTree files;
  for (const auto& entry : fs::directory_iterator(helper_folder())) {
    if (entry.path().extension() == ".py") files[entry.path().filename()] = read_file(entry.path());
  }
  return files;
}

Command helper_command(const std::string& module, const Strings& arguments, const fs::path& folder, SandboxKind sandbox,
                       const HelperRights& rights) {
  const Installation python = find_installation();
  Command command{.argv = {python.executable, "-B", "-m", "opsmith_torch." + module},
                  .directory = sandbox == SandboxKind::none ? resource_dir() : "/helper",
                  .limits = {{RLIMIT_CORE, 0}}};
  command.argv.insert(command.argv.end(), arguments.begin(), arguments.end());
  // Freed memory stays with the process, or page faults would be most of PyTorch's time on large tensors.
  command.environment = {{"MALLOC_MMAP_MAX_", "0"},
                         {"MALLOC_TRIM_THRESHOLD_", "4000000000"},
                         {"PYTHONPATH", join(python.search_path, ":")},
                         {"PYTHONHASHSEED", "0"},
                         {"OMP_NUM_THREADS", "1"},
                         {"GOMP_SPINCOUNT", "10000"},  // longer spins make a busy machine crawl
                         {"KMP_BLOCKTIME", "1"},
                         {"HOME", "/tmp"},
                         {"USER", "opsmith"}};
  SandboxPolicy policy = helper_policy(python, folder);
  if (!rights.inductor_cache.empty()) {
    policy.mounts.push_back({rights.inductor_cache, "/inductor", Access::write});
    command.environment["TORCHINDUCTOR_CACHE_DIR"] = "/inductor";
    command.environment["TORCHINDUCTOR_COMPILE_THREADS"] = "1";  // more would be a pool that outlives the compiling
    command.environment["PATH"] = "/usr/local/bin:/usr/bin:/bin";
  }
  if (!rights.device.empty()) {
    policy.mounts.push_back({"/sbin", "/sbin", Access::read, true});  // Triton asks ldconfig for the driver
    rights.access.grant(command, policy);
  }
  return sandboxed(command, policy, sandbox);
}

Json python_description(const Operator& op, Direction direction) {
  Json tensors = Json::array();
  for (const Tensor& tensor : op.signature(direction).tensors) tensors.push_back(describe_tensor(tensor));
  // A code is that of Python's struct module.
  Json scalars = Json::array();
  for (const Dim& dim : op.dims) {
    Json& entry = scalars.emplace_back(Json{{"name", dim.name}, {"code", "q"}});
    if (dim.derived) {
      entry["formula"] = dim.derived->text();
    } else {
      entry.update({{"min", dim.min}, {"max", dim.max}, {"multiple_of", dim.multiple_of}, {"values", dim.values}});
    }
  }
  for (const Attribute& attribute : op.attrs) {
    const char* code = std::array{"?", "q", "d"}.at(static_cast<size_t>(attribute.values.front().type()));
    scalars.push_back({{"name", attribute.name}, {"code", code}, {"values", attribute.values}});
  }
  return {{"tensors", tensors}, {"scalars", scalars}};
}

void throw_helper_error(const Json& answer, const std::string& file, const std::string& context) {
  throw InputError({file, answer.value("line", 0)}, printable(answer.value("cause", "")) + context);
}

}  // namespace opsmith
