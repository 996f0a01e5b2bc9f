#include "plugin/plugin.h"

namespace {

opsmith::Verdict judge_file_count(const opsmith::GateInput& input) {
  if (input.kernel.size() == 1) return opsmith::Verdict::pass();
  const std::string names = opsmith::join(opsmith::keys_of(input.kernel), ", ");
  return opsmith::Verdict::fail("MANY_FILES", "make one file of " + names);
}

}  // namespace

void opsmith_plugin_v1(const opsmith::Plugin& /*plugin*/, opsmith::Contributions& out) {
  out.gates.push_back({.name = "one_file", .judge = judge_file_count});
}
