#include "measure/truth/reference.h"

namespace opsmith {

std::unique_ptr<Reference> make_reference(const Operator& op) {
  return op.reference.ends_with(".py") ? make_pytorch_reference(op) : make_cpp_reference(op);
}

fs::path reference_path(const Operator& op) { return fs::path(op.origin) / op.reference; }

}  // namespace opsmith
