// opsmith-worker: serves one request, from standard input to standard output. With --serve, the sender is on
// another machine.

#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <sstream>

#include "measure/lane/remote_worker.h"
#include "measure/lane/wire.h"
#include "measure/worker/measurement.h"
#include "util/base/interrupt.h"
#include "util/base/log.h"

namespace {

opsmith::Evidence measure_standard_input() {
  std::ostringstream request;
  std::ios::sync_with_stdio(false);
  request << std::cin.rdbuf();
  return opsmith::measure_here(opsmith::decode_request(request.str()));
}

}  // namespace

int main(int argc, char** argv) {
  using namespace opsmith;
  install_interrupt_handler();
  const Strings flags(argv + 1, argv + argc);
  if (std::ranges::contains(flags, "--quiet")) log::set_level(log::Level::warning);
  if (std::ranges::contains(flags, "--serve")) return serve_remotely();
  return write_all(STDOUT_FILENO, encode_outcome(measure_standard_input)) ? 0 : 1;
}
