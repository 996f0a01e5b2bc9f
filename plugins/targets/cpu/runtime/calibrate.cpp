// Measures this host and prints its hardware profile as JSON. Its arguments are the cores to run on.
// It is compiled on the machine that it measures, and avoids the large headers so that this is quick.

#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "calibrate_loops.h"
#include "calibrate_team.h"

namespace calibration {
namespace {

constexpr size_t kib = 1024;
constexpr size_t mib = kib * kib;
constexpr int max_caches = 4;

struct Caches {
  size_t bytes[max_caches + 1] = {};  // by level, summed over the instances that the cores reach
  int last = 0;
  const char* source = "/sys/devices/system/cpu";
};

// Reads one value of a cache's description, as scanf does.
template <class Value>
bool read_cache_value(int core, int index, const char* name, const char* format, Value* value) {
  char path[128];
  snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu%d/cache/index%d/%s", core, index, name);
  FILE* file = fopen(path, "r");
  if (file == nullptr) return false;
  const bool found = fscanf(file, format, value) == 1;
  fclose(file);
  return found;
}

Caches listed_caches(const Team& team) {
  Caches caches;
  for (int index = 0; index < 2 * max_caches; ++index) {
    bool counted[CPU_SETSIZE] = {};  // by the first core that shares the instance
    for (int member = 0; member < team.size; ++member) {
      const int core = team.cores[member];
      int level = 0, first = 0;
      size_t size = 0;
      char type = 0;
      const bool listed = read_cache_value(core, index, "level", "%d", &level) &&
                          read_cache_value(core, index, "type", "%c", &type) &&
                          read_cache_value(core, index, "size", "%zuK", &size) &&
                          read_cache_value(core, index, "shared_cpu_list", "%d", &first);
      if (!listed || type == 'I' || level > max_caches || first >= CPU_SETSIZE || counted[first]) continue;
      counted[first] = true;
      caches.bytes[level] += size * kib;
      if (level > caches.last) caches.last = level;
    }
  }
  return caches;
}

Caches find_caches(const Team& team) {
  const Caches listed = listed_caches(team);
  if (listed.last > 0) return listed;
  const size_t cores = team.size;
  return {{0, 32 * kib * cores, mib * cores, 32 * mib}, 3, "assumed, as the system lists no caches"};
}

void print_peaks(Team& team) {
  const Samples fp32 = team.sample(0.15, [](int) { return repeat_step<FmaFp32>(); });
  team.note_spread(fp32);
  const auto native = [&]<class Step>(Step) {
    if constexpr (Step::flops == 0) {
      return fp32.best();
    } else {
      return larger(fp32.best(), team.sample(0.05, [](int) { return repeat_step<Step>(); }).best());
    }
  };
  const double fp16 = native(FmaFp16{});
  const double bf16 = native(DotBf16{});
  const auto print = [&](const char* engine, double bf16_peak) {
    printf(R"("%s_tflops": {"fp32": %.5g, "tf32": %.5g, "fp16": %.5g, "bf16": %.5g},)", engine, fp32.best() / 1e12,
           fp32.best() / 1e12, fp16 / 1e12, bf16_peak / 1e12);
  };
  print("matrix", bf16);
  print("vector", fp32.best());
}

// Returns how much faster the crudest exponential is.
double print_exp_rate(Team& team) {
  const double accurate = team.sample(0.05, [](int) { return repeat_exp<accurate_exp>(); }).best();
  const double crude = team.sample(0.02, [](int) { return repeat_exp<crude_exp>(); }).best();
  printf(R"("exp_g_s": %.4g,)", accurate / 1e9);
  return larger(1, crude / accurate);
}

// A share of the test memory for each member of the team.
struct Arena {
  char* start;
  char* alias;  // the same memory at other addresses
  size_t share;
};

// Shared memory in small pages, as kernels get. Each core touches its own share first, to have it near.
Arena make_arena(Team& team, size_t bytes) {
  const size_t share = (bytes / team.size + mib - 1) / mib * mib;
  void* start = mmap(nullptr, share * team.size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  void* alias = start == MAP_FAILED ? start : mremap(start, 0, share * team.size, MREMAP_MAYMOVE);
  if (alias == MAP_FAILED) fail("cannot map the test memory");
  const Arena arena{static_cast<char*>(start), static_cast<char*>(alias), share};
  team.run([&](int member) { __builtin_memset(arena.start + member * share, 1, share); });
  read_stream<1>(arena.alias, share * team.size);
  return arena;
}

// Bytes a second, as each core goes round and round its part of `footprint` bytes.
double stream_rate(Team& team, const Arena& arena, size_t footprint, Stream stream) {
  const size_t region = smaller(arena.share, larger(footprint / team.size / stream_block, 1) * stream_block);
  const size_t piece = smaller(region, 4 * mib);
  const auto pass = [&](int member, size_t offset) {
    return stream(arena.start + member * arena.share + offset, piece);
  };
  // One whole round first, so that the caches hold what they will go on holding.
  team.run([&](int member) {
    for (size_t offset = 0; offset + piece <= region; offset += piece) pass(member, offset);
  });
  const Samples samples = team.sample(region > piece ? 0.04 : 0.015, [&](int member, int turn) {
    double bytes = 0;
    while (bytes < 4 * mib) bytes += pass(member, turn % (region / piece) * piece);
    return bytes;
  });
  // Not the best: a lucky sample leaves its dirty lines for the next one to write back.
  return samples.quantile(0.75);
}

struct Rates {
  double copy, read, write;
};

Rates level_rates(Team& team, const Arena& arena, size_t footprint, bool far) {
  const auto rate = [&](Stream cached, Stream uncached) {
    const double near = stream_rate(team, arena, footprint, cached);
    return far ? larger(near, stream_rate(team, arena, footprint, uncached)) : near;
  };
  const double read = rate(read_stream<1>, read_stream<4>);
  const double write = rate(write_stream<false>, write_stream<true>);
  return {rate(copy_stream<false>, copy_stream<true>), read, write};
}

void print_rates(const Rates& rates) {
  printf(R"("gb_s": %.4g, "read_gb_s": %.4g, "write_gb_s": %.4g})", rates.copy / 1e9, rates.read / 1e9,
         rates.write / 1e9);
}

// Bytes a second of one copy that is timed as a kernel is. Through another mapping, the last output has just been
// compared, the input has come from elsewhere, the output has been overwritten, and both have been read through.
double first_copy_rate(Team& team, const Arena& arena, size_t footprint, Stream copy) {
  const size_t region = larger(footprint / team.size / stream_block, 1) * stream_block, half = region / 2;
  const size_t spare_regions = arena.share / region - 1;
  const auto prepare = [&](int turn) {
    for (int member = 0; member < team.size; ++member) {
      char* start = arena.alias + member * arena.share;
      char* truth = start + (1 + turn % spare_regions) * region;
      read_stream<1>(start + half, half);
      read_stream<1>(truth + half, half);
      __builtin_memcpy(start, truth, half);
      __builtin_memset(start + half, 1, half);
    }
    for (int member = 0; member < team.size; ++member) read_stream<1>(arena.alias + member * arena.share, region);
  };
  const auto burst = [&](int member) { return copy(arena.start + member * arena.share, region); };
  return team.sample(0.05, burst, prepare).quantile(0.5);
}

// A last cache reaches its rate only on data that has gone round several times, and other machines may share it. This
// is the size with which the roofline's blend of it and memory gives the rate of a first copy.
double usable_bytes(Team& team, const Arena& arena, const Caches& caches, double cache_rate, double memory_rate) {
  const auto whole = static_cast<double>(caches.bytes[caches.last]);
  if (cache_rate < 1.2 * memory_rate || 2 * caches.bytes[caches.last] > arena.share * team.size) return whole;
  for (size_t footprint = caches.bytes[caches.last] / 2;; footprint /= 2) {
    const double rate = larger(first_copy_rate(team, arena, footprint, copy_stream<false>),
                               first_copy_rate(team, arena, footprint, copy_stream<true>));
    const double misses = larger(smaller((1 / rate - 1 / cache_rate) / (1 / memory_rate - 1 / cache_rate), 1), 0);
    // Where nearly all of it misses, only a smaller footprint tells the size.
    if (misses < 0.75 || footprint < larger(8 * caches.bytes[caches.last - 1], mib))
      return smaller(2 * static_cast<double>(footprint) / __builtin_pow(4, misses), whole);
  }
}

void print_memory(Team& team, const Caches& caches) {
  const size_t installed = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  size_t cached = 0;
  for (const size_t bytes : caches.bytes) cached += bytes;
  const size_t beyond = smaller(larger(4 * cached, 64 * mib), installed / 4);
  const Arena arena = make_arena(team, beyond);
  const Rates memory = level_rates(team, arena, beyond, true);
  printf(R"("memory": {)");
  for (int level = 1; level <= caches.last; ++level) {
    if (caches.bytes[level] == 0) continue;
    const bool last = level == caches.last;
    const Rates rates = level_rates(team, arena, caches.bytes[level] / 2, last);
    printf(R"("L%d": {"kib": %zu, "per_core": %s,)", level, caches.bytes[level] / (last ? 1 : team.size) / kib,
           last ? "false" : "true");
    if (last) printf(R"("usable_kib": %.0f,)", usable_bytes(team, arena, caches, rates.copy, memory.copy) / kib);
    print_rates(rates);
    printf(",");
  }
  printf(R"("DRAM": {"kib": %zu,)", installed / kib);
  print_rates(memory);
  printf("},");
}

// A call through a pointer, in which the cores start together and wait for one another.
void print_overhead(Team& team) {
  const Samples calls = team.sample(0.01, [&](int) {
    constexpr int count = 200;
    void (*volatile call)(Team&) = [](Team& members) {
      members.meet();
      members.meet();
    };
    for (int i = 0; i < count; ++i) call(team);
    return static_cast<double>(count) / team.size;
  });
  printf(R"("overhead_us": %.3g,)", smaller(1e6 / calls.best(), 5.0));
}

// It tells two machines with the same caches apart. An Arm processor has no such name.
void print_model() {
  FILE* info = fopen("/proc/cpuinfo", "r");
  char line[256], model[128];
  while (info != nullptr && fgets(line, sizeof line, info) != nullptr) {
    if (sscanf(line, "model name : %127[-A-Za-z0-9 ().@]", model) != 1) continue;
    printf(R"("soc": "%s",)", model);
    break;
  }
  if (info != nullptr) fclose(info);
}

void print_profile(Team& team) {
  const Caches caches = find_caches(team);
  printf(R"({"format": 1, "name": "host", "description": "this machine, as calibrated", "cores": %d,)", team.size);
  print_model();
  print_peaks(team);
  const double exp_headroom = print_exp_rate(team);
  print_memory(team, caches);
  print_overhead(team);
  printf(R"("headroom": {"bandwidth": 1.5, "exp": %.3g},)", exp_headroom);
  printf(R"("sources": {"matrix_tflops": "the best of many bursts of %zu-bit multiply-adds",)", 8 * sizeof(Floats));
  printf(R"("exp_g_s": "an fp32 polynomial on values in L1",)");
  printf(R"("memory.L1": "the size of each cache is from %s; the first rate is of copying"},)", caches.source);
  printf("\"disturbed\": %s}\n", team.disturbed() ? "true" : "false");
}

}  // namespace
}  // namespace calibration

int main(int count, char** words) {
  if (count < 2 || count > CPU_SETSIZE) calibration::fail("usage: calibrate CORE...");
  static calibration::Team team;
  while (team.size < count - 1) {
    team.cores[team.size] = atoi(words[team.size + 1]);
    ++team.size;
  }
  calibration::print_profile(team);
}
