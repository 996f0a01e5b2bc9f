#pragma once

#include "workflow/workflow.h"

namespace opsmith {

/// Proves what Workflow promises. `start` is where the file names its first state.
void prove(const Workflow& workflow, const Location& start);

/// Proves that the conditions of `state` compare `action.result` only with words of `results`.
void prove_results(const State& state, const Strings& results);

/// Visits each NAME that a condition reads as <family>NAME.
void for_each_member(const Workflow& workflow, std::string_view family,
                     const std::function<void(const std::string& name, const Location& where)>& visit);

}  // namespace opsmith
