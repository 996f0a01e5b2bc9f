#pragma once

// PyTorch is optional, and only ever runs in a helper process: the package python/opsmith_torch.

#include "measure/toolchain/device_access.h"
#include "measure/toolchain/python.h"
#include "measure/truth/reference.h"
#include "op/operator.h"
#include "util/proc/sandbox.h"

namespace opsmith {

/// Changes when that Python's PyTorch is another one, or is installed again.
std::string pytorch_identity();

/// False if OPSMITH_TORCH_COMPILE is 0.
bool is_torch_compile_wanted();

/// The helper's sources, by their names in the package.
FileTree helper_sources();

/// What a helper may use beside its folder.
struct HelperRights {
  fs::path inductor_cache;  ///< if set, it can use torch.compile, and write to that folder
  std::string device;       ///< PyTorch's name for one that it computes on; empty: the host
  DeviceAccess access;      ///< to that device
};

/// Runs one of the helper's modules. It sees `folder` as /model, the Python installation and the system's
/// programs, all read-only, and no network. A Python without PyTorch is a SurroundingsError.
Command helper_command(const std::string& module, const Strings& arguments, const fs::path& folder, SandboxKind sandbox,
                       const HelperRights& rights = {});

/// The program of a PyTorch reference, set to time it. With an inductor's cache that is under torch.compile: it then
/// compiles at the first question about each case, and never afterwards.
std::unique_ptr<OraclePrograms> make_timing_oracle(const Operator& op, SandboxKind sandbox, int threads,
                                                   const HelperRights& rights);

/// What Python needs to know of one kernel's op::Args, as JSON.
Json python_description(const Operator& op, Direction direction);

/// Throws the InputError that the helper's {line, cause} stands for.
[[noreturn]] void throw_helper_error(const Json& answer, const std::string& file, const std::string& context);

}  // namespace opsmith
