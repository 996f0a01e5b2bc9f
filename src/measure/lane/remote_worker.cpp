#include "measure/lane/remote_worker.h"

#include <unistd.h>

#include <chrono>
#include <csignal>
#include <future>
#include <limits>

#include "measure/cache/cache.h"
#include "measure/lane/link.h"
#include "measure/lane/wire.h"
#include "measure/lane/worker_bundle.h"
#include "measure/worker/measurement.h"
#include "util/base/hash.h"

namespace opsmith {
namespace {

constexpr double until_lost = std::numeric_limits<double>::infinity();

/// Asks only for the parts that no earlier request has brought.
Request receive_request(Link& link) {
  const std::string offer = link.receive(until_lost).value();
  const OfferSummary summary = summarize_offer(offer);
  if (summary.fingerprint != release_fingerprint(summary.target)) {
    throw SurroundingsError("the worker there is of another release, or has another version of the target '" +
                            summary.target + "'. Build it again from the sources of this opsmith.");
  }
  RequestParts parts;
  Strings wanted;
  for (const std::string& hash : summary.hashes) {
    if (const auto kept = CacheEntry("sent", {hash}).read()) {
      parts[hash] = text_of(*kept);
    } else {
      wanted.push_back(hash);
    }
  }
  link.send(encode_wants(wanted));
  for (const std::string& part : decode_parts(link.receive(until_lost).value())) {
    const std::string hash = sha256(part);
    const CacheEntry entry("sent", {hash});
    entry.read_or_make([&] { entry.store(part); });
    parts[hash] = part;
  }
  return complete_offer(offer, parts);
}

/// A command outlives the ssh that started it, so it must notice for itself that the sender is gone.
Evidence measure_while_wanted(Link& link, const Request& request, const RunFolder& folder) {
  Pipe done;
  auto work = std::async(std::launch::async, [&] {
    const Fd closed_at_the_end = std::move(done.write_end);
    return measure_here(request);
  });
  try {
    while (link.receive(until_lost, done.read_end.get())) {
    }
  } catch (const Error& error) {
    if (dynamic_cast<const LinkLost*>(&error) != nullptr) std::raise(SIGTERM);
    // It may wait for a lease or a dead device, which nothing interrupts. Its children die with this process.
    work.wait_for(std::chrono::seconds(2));
    std::error_code ignored;
    fs::remove_all(folder.path(), ignored);
    _exit(1);
  }
  return work.get();
}

}  // namespace

int serve_remotely() {
  const std::string greeting = std::string(greeting_prefix) + "ready\n";
  write_all(STDERR_FILENO, greeting);
  Link link(STDIN_FILENO, STDOUT_FILENO);
  link.send_bare(greeting);
  try {
    link.send(encode_outcome([&] {
      const RunFolder folder;
      return measure_while_wanted(link, receive_request(link), folder);
    }));
    link.flush();
  } catch (const Error&) {
    return 1;
  }
  return 0;
}

}  // namespace opsmith
