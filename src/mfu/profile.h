#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "util/data/json_fwd.h"
#include "util/fs/files.h"

namespace opsmith::mfu {

enum class Engine { matrix, vector };
OPSMITH_DECLARE_JSON(Engine);

struct MemoryLevel {
  double kib = 0;
  bool per_core = false;       ///< each core has `kib` of its own
  std::optional<double> gb_s;  ///< of all cores, reads and writes together; none if it is unknown
  std::optional<double> read_gb_s;
  std::optional<double> write_gb_s;
  /// How large it behaves for a call on inputs that were just written, if that is less than `kib`.
  std::optional<double> usable_kib;
};
OPSMITH_DECLARE_JSON(MemoryLevel);

/// The share of the peak that a good kernel of one class reaches, and how that was learned.
struct Eta {
  double value = 0.85;
  std::string date;  ///< empty: never calibrated
  std::string method = "uncalibrated default";
  std::string stale_after;
  /// What it was measured on. Where the profile now says otherwise, the eta is stale.
  std::optional<std::string> soc;
  std::optional<double> clock_ghz;
  std::optional<std::string> toolchain;
};
OPSMITH_DECLARE_JSON(Eta);

/// How many times better than the profile's rates a kernel might do. A measured rate is what one good loop
/// reached: it sets the goal, but the floor has to leave room for a better loop.
struct Headroom {
  double bandwidth = 1;
  double exp = 1;
};
OPSMITH_DECLARE_JSON(Headroom);

/// What a piece of hardware can do, from a data file or from calibration. Its JSON is a profile file.
struct Profile {
  int format = 1;
  std::string name;
  std::string description;
  std::optional<std::string> soc;
  std::optional<std::string> toolchain;
  int cores = 0;
  std::optional<int> vector_cores;
  std::optional<double> clock_ghz;
  std::map<std::string, double> matrix_flops_per_cycle;  ///< of one core, by dtype
  std::map<std::string, double> matrix_tflops;           ///< overrides what the line above gives
  std::map<std::string, double> vector_tflops;
  std::optional<double> exp_g_s;  ///< billions of exponentials a second
  std::map<std::string, MemoryLevel> memory;
  std::optional<double> accumulator_kib;
  std::optional<double> link_gb_s;
  std::optional<double> overhead_us;  ///< the cost of a call
  Headroom headroom;
  std::map<std::string, Eta> eta;              ///< by class
  std::map<std::string, std::string> sources;  ///< by figure, such as "cores" or "memory.L2"
  bool disturbed = false;                      ///< calibrated on a busy machine, so its rates may be low

  /// TFLOP/s by dtype.
  std::map<std::string, double> peaks(Engine engine) const;
  /// In FLOP/s. A dtype with no peak on this engine is an InputError: no other peak stands in for it.
  double peak(Engine engine, const std::string& dtype) const;
  /// Nearest to the cores first.
  std::vector<std::pair<std::string, MemoryLevel>> levels() const;
};
OPSMITH_DECLARE_JSON(Profile);

/// Each profile's file by name: the bundled ones, then profiles/ in the user's configuration folder, then
/// the folders of OPSMITH_PROFILE_PATH. A later one replaces an earlier one of its name.
std::map<std::string, fs::path> profile_files();

/// A bundled or user's profile by name, or a file by path. An unknown one is an InputError.
Profile load_profile(const std::string& name_or_path);

/// The figures as a table for a terminal, each with its source.
std::string describe(const Profile& hardware);

}  // namespace opsmith::mfu
