// The host's runner as a library, for a language's interpreter to load. The kernel's own library then only passes each
// call on to `opsmith_interpret`.
//
// An interpreter reports a fault by printing the line "opsmith KIND: DETAIL" and exiting. KIND is one of the evidence's
// kinds of fault, or "unable" where the interpreter itself is to blame.

#define OPSMITH_RUNNER_IS_LIBRARY
#include "runner.cpp"  // NOLINT(bugprone-suspicious-include): a runner is built from one file

namespace {
void (*interpreter)(const void* args) = nullptr;
}

extern "C" void opsmith_interpret(const void* args) { interpreter(args); }

/// Never returns.
extern "C" void opsmith_serve(const char* library, void (*call)(const void* args)) {
  interpreter = call;
  opsmith::protocol::serve(library);
}
