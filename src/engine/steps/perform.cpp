#include "engine/steps/perform.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/steps/lessons.h"
#include "engine/workspace/pins.h"

namespace opsmith {
namespace {

void perform_on_kernels(const Phase& phase, const std::string& action, bool prepared) {
  if (action == actions::reference) {
    if (!prepared) phase.measure(phase.preparation());
  } else if (action == actions::baseline) {
    measure_start(phase);
  } else if (action == actions::measure) {
    measure_round(phase);
    learn_from_round(phase);
  } else if (action == actions::finalize) {
    deliver_best(phase);
  } else if (action == actions::archive) {
    archive_delivery(phase);
  }
}

std::string perform_own(const Phase& phase, const Action& action) {
  std::string result;
  try {
    result = action.perform(phase);
  } catch (const Error&) {
    throw;
  } catch (const std::exception& error) {
    throw SurroundingsError(error.what());
  }
  const bool is_declared = action.results.empty() ? result.empty() : std::ranges::contains(action.results, result);
  if (!is_declared) throw InputError(fmt::format("it returned '{}', which is not among its results", result));
  return result;
}

}  // namespace

std::string perform_action(const Phase& phase, const State& state, bool prepared) {
  if (const Action* own = phase.mode.own_action(state.action)) {
    require_pinned_plugins(phase.workspace.job);
    return with_context(fmt::format("performing the action {} of the mode {}", own->name, phase.mode.name),
                        [&] { return perform_own(phase, *own); });
  }
  if (!phase.mode.delivers) perform_on_kernels(phase, state.action, prepared);
  return "";
}

}  // namespace opsmith
