#include "measure/truth/python_helper.h"

#include <fmt/core.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>

#include "measure/toolchain/program.h"
#include "util/data/json.h"
#include "util/fs/paths.h"

namespace opsmith {
namespace {

fs::path helper_folder() { return resource_dir() / "opsmith_torch"; }

SandboxPolicy helper_policy(const PythonInstallation& python, const fs::path& folder) {
  SandboxPolicy policy{.mounts = {{"", "/tmp"}}};
  policy.add_system_programs();
  policy.mounts.append_range(python.mounts());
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

std::string pytorch_identity() {
  const fs::path torch = find_python().torch;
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
  const PythonInstallation python = find_python();
  Command command{.argv = {python.executable, "-B", "-m", "opsmith_torch." + module},
                  .directory = sandbox == SandboxKind::none ? resource_dir() : "/helper",
                  .limits = {{RLIMIT_CORE, 0}}};
  command.argv.append_range(arguments);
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
    policy.mounts.append_range(mounts_for_gxx());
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
