// What the ascend target adds to the core: the gate for CANN's operator package.

#include "host_files.h"
#include "plugin/plugin.h"

void opsmith_plugin_v1(const opsmith::Plugin& plugin, opsmith::Contributions& out) {
  using namespace opsmith;
  const Document device = plugin.manifest["device"];
  ascend::HostFiles files;
  for (const auto& [name, tokens] : device["host_files"].entries()) files[name] = tokens.texts();
  if (!files.empty()) out.gates.push_back(ascend::host_files_gate(files));
  out.boilerplate = keys_of(files);
}
