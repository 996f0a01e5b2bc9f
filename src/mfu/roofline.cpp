#include "mfu/roofline.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "util/base/error.h"

namespace opsmith::mfu {
namespace {

void require_amount(const char* name, double amount) {
  if (!std::isfinite(amount) || amount < 0)
    throw InputError(fmt::format("{} must be finite and not negative, and is {}", name, amount));
}

/// The share of a streamed working set that misses caches of `capacity` bytes in practice: none up to half
/// of their size, and all from twice their size.
double usual_misses(double resident, double capacity) {
  return resident == 0 || capacity == 0 ? 1 : std::clamp(std::log2(2 * resident / capacity) / 2, 0.0, 1.0);
}

/// The share that misses them whatever the order of accesses.
double certain_misses(double resident, double capacity) {
  return resident == 0 ? 1 : std::max(0.0, 1 - capacity / resident);
}

/// Hong and Kung's bound for a matrix product through a fast memory of `fast_bytes`.
double tiled_traffic(const Work& work, double fast_bytes) {
  const double element = element_bytes(work.dtype);
  return work.flops / std::sqrt(fast_bytes / element) * element;
}

/// The time to move `traffic` bytes through one level. Each written byte is paired with one that is read, and the pairs
/// go at the level's rate for copying. The rest goes at its rate for reading alone, or for writing alone.
double transfer_us(const MemoryLevel& level, const Work& work, double traffic) {
  const double written = work.written_bytes.value_or(traffic / 2);
  const double surplus = traffic - 2 * written;
  const double one_way_gb_s = (surplus > 0 ? level.read_gb_s : level.write_gb_s).value_or(*level.gb_s);
  return ((traffic - std::abs(surplus)) / *level.gb_s + std::abs(surplus) / one_way_gb_s) / 1e3;
}

/// Adds a term for each level of memory, from the nearest to the farthest. The share of the data that misses all nearer
/// levels comes at this level's rate, and the rest as fast as the nearer levels allow. The term is the sum of those two
/// times.
void add_memory_terms(const Profile& hardware, const Work& work, Roofline& roof) {
  double nearer_capacity = 0;
  double nearer_usable = 0;
  double tile_bytes = 0;
  double nearer_us = 0;
  for (const auto& [name, level] : hardware.levels()) {
    if (level.gb_s) {
      const double tiled = work.tiled && tile_bytes > 0 ? tiled_traffic(work, tile_bytes) : 0;
      const double all_us = transfer_us(level, work, std::max(work.bytes, tiled));
      // If no nearer level has a known rate, all the data is taken to come from this one.
      const double misses = nearer_us == 0 ? 1 : usual_misses(work.resident_bytes, nearer_usable);
      const double floor_us = all_us * certain_misses(work.resident_bytes, nearer_capacity);
      if (misses > 0) {
        nearer_us = misses * all_us + (1 - misses) * nearer_us;
        roof.terms.push_back({Term::Kind::memory, name, nearer_us, floor_us / hardware.headroom.bandwidth});
        roof.bandwidth = 1 / (misses / (*level.gb_s * 1e9) + (misses < 1 ? (1 - misses) / roof.bandwidth : 0));
      }
    }
    tile_bytes = level.kib * 1024;
    const int instances = level.per_core ? hardware.cores : 1;
    nearer_capacity += tile_bytes * instances;
    nearer_usable += level.usable_kib.value_or(level.kib) * 1024 * instances;
  }
}

}  // namespace

Roofline roofline(const Profile& hardware, const Work& work) {
  require_amount("flops", work.flops);
  require_amount("bytes", work.bytes);
  require_amount("transcendentals", work.transcendentals);
  if (work.flops == 0 && work.bytes == 0) throw InputError("the case has neither flops nor bytes");
  const Engine engine = engine_of(work.op_class);
  Roofline roof{.peak = hardware.peak(engine, work.dtype)};
  const double compute_us = work.flops / roof.peak * 1e6;
  roof.terms.push_back(
      {Term::Kind::arithmetic, engine == Engine::matrix ? "matrix" : "vector", compute_us, compute_us});
  if (work.transcendentals > 0 && hardware.exp_g_s) {
    const double us = work.transcendentals / *hardware.exp_g_s / 1e3;
    roof.terms.push_back({Term::Kind::exp, "exp", us, us / hardware.headroom.exp});
  }
  add_memory_terms(hardware, work, roof);
  if (roof.bandwidth == 0) throw InputError(hardware.name + " has no memory bandwidth");
  if (work.comm_bytes > 0) {
    if (!hardware.link_gb_s) throw InputError(hardware.name + " has no link between devices ('link_gb_s')");
    const double us = work.comm_bytes / *hardware.link_gb_s / 1e3;
    roof.terms.push_back({Term::Kind::link, "link", us, us});
  }
  return roof;
}

}  // namespace opsmith::mfu
