#pragma once

// How a device's runner is started, and what its output means.

#include "measure/session/runner_process.h"
#include "plugin/device.h"

namespace opsmith {

Command device_runner_command(const RunnerSetup& setup, size_t arena_bytes);

/// `tool` with its program's full path, and with `reports` for {output}. A missing program is a SurroundingsError.
Strings locate_tool(Strings tool, const fs::path& reports);

/// The name that the runner printed when it opened the device.
std::string announced_device(const std::string& printed);

/// A card other than the profile's would get a wrong ceiling, so it is an InputError.
void require_expected_device(const Device& device, const std::string& name);

/// The lines in which a sanitizer names a fault, or an empty string.
std::string tool_report(const Device& device, const std::string& printed);

}  // namespace opsmith
