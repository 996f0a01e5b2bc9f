#pragma once

#include <functional>
#include <string>

#include "util/base/text.h"
#include "util/fs/files.h"

namespace opsmith::report {

struct ServerOptions {
  std::string host;
  int port = 0;           ///< 0: any that is free
  Strings allowed_hosts;  ///< further names by which browsers may know this machine
};

/// Shows a batch, a workspace or a folder of workspaces until Ctrl-C. No request names a file: there is the
/// page, the index, and the document of an operator that the index lists.
void serve(const fs::path& folder, const ServerOptions& options,
           const std::function<void(const std::string& url)>& ready);

}  // namespace opsmith::report
