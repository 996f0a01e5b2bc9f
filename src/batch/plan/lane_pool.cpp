#include "batch/plan/lane_pool.h"

#include <fmt/core.h>

#include <algorithm>

#include "measure/lane/lane.h"
#include "measure/toolchain/toolchain.h"
#include "review/machine_checks.h"
#include "util/base/interrupt.h"
#include "util/base/log.h"
#include "util/base/parallel.h"

namespace opsmith::batch {
namespace {

constexpr size_t max_own_faults = 3;

/// Enough that a worker is ready whenever the lease falls free. More would only hold memory, and use up their
/// time-outs in the queue.
int room_on(const LaneAddress& lane) {
  if (lane.is_remote() || lane.device) return 4;
  return std::clamp(static_cast<int>(usable_cores().size()) + 2, 4, 16);
}

std::string local_toolchain(const Request& request) {
  const Target target = load_target(request.target);
  try {
    return Toolchain(target.compiler.version, request.sandbox, device_access(target)).description();
  } catch (const SurroundingsError& error) {
    throw_if_interrupted();
    log::warn("{}", error.what());
    return "";
  }
}

}  // namespace

std::string timed_hardware(const Evidence& evidence) {
  if (evidence.timings.empty()) return "";
  if (evidence.provenance.device) return *evidence.provenance.device;
  Strings words{fmt::format("{} {}", evidence.threads, evidence.threads == 1 ? "core" : "cores")};
  if (!evidence.hardware) return words[0];
  words[0] += " of " + evidence.hardware->soc.value_or(evidence.hardware->name);
  for (const auto& [name, level] : evidence.hardware->memory) {
    if (name.starts_with('L')) words.push_back(name + " " + format_bytes(level.kib * 1024));
  }
  return join(words, ", ");
}

LanePool::LanePool(const Strings& addresses, Settings settings) : settings_(std::move(settings)) {
  if (!settings_.measure)
    settings_.measure = [](const std::string& lane, const Request& request) { return Lane(lane).measure(request); };
  for (const std::string& address : addresses)
    lanes_.push_back({.row = {.address = address}, .room = room_on(parse_lane_address(address))});
}

Evidence LanePool::measure(const Request& request, const std::string& hardware) {
  const int threads = request.threads > 0 ? request.threads : request.op.threads;
  Ticket ticket{.target = request.target,
                .subject = fmt::format("{} {} {}", request.target, threads, request.hw),
                .hardware = hardware};
  while (true) {
    take_lane(ticket);
    std::optional<Evidence> evidence;
    try {
      evidence = try_lane(ticket, request);
    } catch (...) {
      give_back(ticket);
      throw;
    }
    give_back(ticket);
    if (evidence) return std::move(*evidence);
  }
}

std::optional<Evidence> LanePool::try_lane(Ticket& ticket, const Request& request) {
  const size_t lane = *ticket.lane;
  if (ticket.must_probe && !probe(lane, request)) return std::nullopt;
  try {
    Evidence evidence = settings_.measure(lanes_[lane].row.address, request);
    const std::scoped_lock held(mutex_);
    note_served(ticket, request.task, evidence);
    const std::string hardware = timed_hardware(evidence);
    if (hardware.empty() || ticket.hardware.empty() || hardware == ticket.hardware) return evidence;
  } catch (const SurroundingsError& error) {
    throw_if_interrupted();
    ticket.fault = error.what();
    if (probe(lane, request)) ticket.failed_on.push_back(lane);
  }
  return std::nullopt;
}

/// Nothing, and the lane is parked, if it fails.
std::optional<Evidence> LanePool::probe(size_t lane, const Request& like) {
  const Request request{.op = review::sample_operator(),
                        .target = like.target,
                        .task = Task::prepare,
                        .hw = like.hw,
                        .threads = like.threads,
                        .sandbox = like.sandbox};
  Evidence evidence;
  try {
    evidence = settings_.measure(lanes_[lane].row.address, request);
  } catch (const InputError& error) {
    log::debug("the lane answers, though it refuses the probe: {}", error.what());
  } catch (const SurroundingsError& error) {
    throw_if_interrupted();
    const std::scoped_lock held(mutex_);
    park(lane, like.target, error.what());
    return std::nullopt;
  }
  const std::scoped_lock held(mutex_);
  lanes_[lane].health[like.target].fault.clear();
  return evidence;
}

void LanePool::take_lane(Ticket& ticket) {
  std::unique_lock held(mutex_);
  if (ticket.number == 0) ticket.number = ++tickets_;  // a request that moves keeps its place
  waiting_[ticket.number] = &ticket;
  try {
    for (deal(); !ticket.lane;) {
      throw_if_interrupted();
      require_hope(ticket);
      if (dealt_.wait_for(held, std::chrono::seconds(1)) == std::cv_status::timeout) deal();
    }
  } catch (...) {
    waiting_.erase(ticket.number);
    throw;
  }
}

void LanePool::give_back(Ticket& ticket) {
  const std::scoped_lock held(mutex_);
  Member& member = lanes_[*std::exchange(ticket.lane, std::nullopt)];
  if (--member.load == 0) member.row.busy_seconds += member.busy.seconds();
  deal();
  dealt_.notify_all();
}

void LanePool::deal() {
  const auto burden = [&](size_t lane) { return static_cast<double>(lanes_[lane].load) / lanes_[lane].room; };
  const size_t served = std::erase_if(waiting_, [&](const auto& waiter) {
    Ticket& ticket = *waiter.second;
    const std::vector<size_t> open = open_lanes(ticket);
    const auto lane = std::ranges::min_element(open, {}, burden);
    if (lane == open.end() || burden(*lane) >= 1) return false;
    Member& member = lanes_[*lane];
    if (member.load++ == 0) member.busy = {};
    Health& health = member.health[ticket.target];
    ticket.lane = *lane;
    ticket.must_probe = !health.fault.empty();
    health.since = {};  // so that one request probes a parked lane, and not all
    return true;
  });
  if (served > 0) dealt_.notify_all();
}

/// Those not known to be of other hardware.
std::vector<size_t> LanePool::fit_lanes(const Ticket& ticket) const {
  std::vector<size_t> fit;
  for (size_t lane = 0; lane < lanes_.size(); ++lane) {
    const auto known = lanes_[lane].hardware.find(ticket.subject);
    if (ticket.hardware.empty() || known == lanes_[lane].hardware.end() || known->second == ticket.hardware)
      fit.push_back(lane);
  }
  return fit;
}

/// A request gets a second try on a lane only when it has had one on each.
std::vector<size_t> LanePool::open_lanes(const Ticket& ticket) {
  std::vector<size_t> open = fit_lanes(ticket);
  std::erase_if(open, [&](size_t lane) {
    const Health& health = lanes_[lane].health[ticket.target];
    return !health.fault.empty() && health.since.seconds() < health.park_seconds;
  });
  const auto faults = [&](size_t lane) { return std::ranges::count(ticket.failed_on, lane); };
  const bool has_untried = std::ranges::any_of(open, [&](size_t lane) { return faults(lane) == 0; });
  std::erase_if(open, [&](size_t lane) {
    return faults(lane) > (has_untried ? 0 : 1) || ticket.failed_on.size() >= max_own_faults;
  });
  return open;
}

void LanePool::require_hope(const Ticket& ticket) {
  if (!open_lanes(ticket).empty()) return;
  if (ticket.failed_on.size() > 1) throw SurroundingsError(ticket.fault);
  const std::vector<size_t> fit = fit_lanes(ticket);
  if (fit.empty()) throw NoLikeHardware("no lane is like the hardware that it was timed on so far: " + ticket.hardware);
  Strings faults;
  for (const size_t lane : fit) {
    const Health& health = lanes_[lane].health[ticket.target];
    if (settings_.patient && health.has_worked) return;
    faults.push_back(fmt::format("the lane {} is parked: {}", lanes_[lane].row.address, health.fault));
  }
  throw SurroundingsError(join(faults, "\n"));
}

void LanePool::park(size_t lane, const std::string& target, const std::string& fault) {
  Health& health = lanes_[lane].health[target];
  if (health.fault.empty()) log::warn("the lane {} is parked for {}: {}", lanes_[lane].row.address, target, fault);
  health.park_seconds =
      std::clamp(2 * health.park_seconds, settings_.first_park_seconds, 10 * settings_.first_park_seconds);
  health.fault = fault;
  health.since = {};
}

void LanePool::note_served(const Ticket& ticket, Task task, const Evidence& evidence) {
  Member& member = lanes_[*ticket.lane];
  ++member.row.measurements;
  if (const std::string hardware = timed_hardware(evidence); !hardware.empty())
    member.hardware[ticket.subject] = hardware;
  Health& health = member.health[ticket.target];
  health.has_worked = true;
  // A wedged device may still prepare, and so pass its probe.
  if (task != Task::prepare) health = {.has_worked = true};
  for (const size_t other : ticket.failed_on) {
    if (other != ticket.lane && ++lanes_[other].health[ticket.target].strikes >= 2)
      park(other, ticket.target, ticket.fault);
  }
}

std::map<std::string, std::string> LanePool::toolchains(const Request& request) {
  const std::scoped_lock asking(asking_);
  if (toolchains_.contains(request.target)) return toolchains_.at(request.target);
  Strings found(lanes_.size());
  parallel_for(lanes_.size(), lanes_.size(), [&](size_t lane) {
    const bool is_remote = parse_lane_address(lanes_[lane].row.address).is_remote();
    found[lane] = is_remote ? probe(lane, request).value_or(Evidence{}).provenance.toolchain : local_toolchain(request);
  });
  std::map<std::string, std::string>& known = toolchains_[request.target];
  for (size_t lane = 0; lane < lanes_.size(); ++lane) {
    if (!found[lane].empty()) known[lanes_[lane].row.address] = found[lane];
  }
  return known;
}

size_t LanePool::queue_length() const {
  const std::scoped_lock held(mutex_);
  return waiting_.size();
}

std::vector<LaneRow> LanePool::rows() const {
  const std::scoped_lock held(mutex_);
  std::vector<LaneRow> rows;
  for (const Member& member : lanes_) {
    LaneRow& row = rows.emplace_back(member.row);
    if (member.load > 0) row.busy_seconds += member.busy.seconds();
    for (const auto& [target, health] : member.health) {
      if (!health.fault.empty()) row.parked = health.fault;
    }
  }
  return rows;
}

}  // namespace opsmith::batch
