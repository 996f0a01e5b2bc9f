#pragma once

#include <string>

namespace opsmith {

/// A symbol of NAME.so among the installation's own files, which stays loaded. Such a module holds a library whose
/// loading would slow every command, though few need it. A failure is a SurroundingsError.
void* module_symbol(const std::string& name, const char* symbol);

}  // namespace opsmith
