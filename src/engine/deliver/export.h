#pragma once

#include "engine/workspace/workspace.h"

namespace opsmith {

struct Export {
  std::string name;  ///< the operator's, as an identifier
  FileTree files;
  Strings phases;     ///< that supplied a kernel
  Strings libraries;  ///< the CMake targets
};

/// A CMake package and a PyTorch module around the last accepted kernel of each direction. Neither needs opsmith.
/// A workspace with no accepted kernel is an InputError.
Export export_workspace(const Workspace& workspace);

}  // namespace opsmith
