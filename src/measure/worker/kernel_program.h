#pragma once

#include "measure/session/session.h"

namespace opsmith {

/// One build of one kernel for one dtype, in a folder with the runner that loads it.
class KernelProgram {
 public:
  KernelProgram(const Builder& builder, BuildOrder order) : builder_(builder), order_(std::move(order)) {}

  /// Either may run beside the other.
  void build();
  void prepare_runner();

  const Builder& builder() const { return builder_; }
  const Binary& binary() const { return binary_; }
  /// Once the runner is prepared.
  SessionSetup setup(const std::vector<int>& cores, SandboxKind sandbox) const;

 private:
  const Builder& builder_;
  BuildOrder order_;
  const Language* interpreted_ = builder_.target().interpreted_language(order_.files);
  TempDir folder_{cache_scratch()};
  Strings libraries_;
  Binary binary_;
};

}  // namespace opsmith
