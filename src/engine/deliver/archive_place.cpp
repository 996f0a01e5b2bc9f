#include "engine/deliver/archive_place.h"

#include <fmt/core.h>

#include <cctype>

#include "engine/workspace/workspace.h"
#include "util/data/enum_name.h"
#include "util/data/json.h"

namespace opsmith {
namespace {

/// What a kernel was made for. A calibrated profile has one name on every machine, so the chip and the device count
/// too. Rates do not: they differ from one calibration to the next.
struct HardwareIdentity {
  std::string profile;
  std::string soc;
  std::string device;

  bool operator==(const HardwareIdentity&) const = default;
};

HardwareIdentity hardware_of(const Evidence& evidence) {
  HardwareIdentity hardware{.device = evidence.provenance.device.value_or("")};
  if (evidence.hardware) {
    hardware.profile = evidence.hardware->name;
    hardware.soc = evidence.hardware->soc.value_or("");
  }
  return hardware;
}

/// The profile that the user chose, or else the most telling name that the machine gave.
std::string hardware_name(const HardwareIdentity& hardware, bool was_chosen) {
  if (was_chosen) return hardware.profile;
  for (const std::string& name : {hardware.device, hardware.soc, hardware.profile}) {
    if (!name.empty()) return name;
  }
  return "";
}

/// "Intel(R) Xeon(R) 6" becomes "Intel-R-Xeon-R-6".
std::string as_folder_name(const std::string& name) {
  std::string folder;
  for (const char letter : name) {
    if (std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_') {
      folder += letter;
    } else if (!folder.empty() && folder.back() != '-') {
      folder += '-';
    }
  }
  if (folder.ends_with('-')) folder.pop_back();
  return folder.empty() ? "other" : folder;
}

enum class Tenant { nobody, same_hardware, other_hardware };

Tenant tenant_of(const std::string& folder, const HardwareIdentity& hardware, const Git::CommittedFile& committed) {
  const std::string file = folder + "/" + stored::evidence;
  const std::optional<std::string> text = committed(file);
  if (!text) return Tenant::nobody;
  try {
    const bool is_same = hardware_of(json_as<Evidence>(parse_json(*text, file), file)) == hardware;
    return is_same ? Tenant::same_hardware : Tenant::other_hardware;
  } catch (const InputError&) {
    return Tenant::other_hardware;  // what cannot be read is never replaced
  }
}

}  // namespace

std::string archive_place(const Job& job, Direction direction, const Evidence& evidence,
                          const Git::CommittedFile& committed) {
  const HardwareIdentity hardware = hardware_of(evidence);
  const Direction opposite = direction == Direction::forward ? Direction::gradient : Direction::forward;
  const std::string named = job.target + "@" + as_folder_name(hardware_name(hardware, !job.hw.empty()));
  const auto folder_of = [&](const std::string& target, Direction which) {
    return fmt::format("{}/{}/{}", job.op, target, enum_name(which));
  };
  // A kernel and its gradient stay side by side, so an empty folder goes with its neighbour.
  const auto is_open = [&](const std::string& target) {
    Tenant tenant = tenant_of(folder_of(target, direction), hardware, committed);
    if (tenant == Tenant::nobody) tenant = tenant_of(folder_of(target, opposite), hardware, committed);
    return tenant != Tenant::other_hardware;
  };
  const bool has_named_folder = tenant_of(folder_of(named, direction), hardware, committed) == Tenant::same_hardware;
  if (!has_named_folder && is_open(job.target)) return folder_of(job.target, direction);
  std::string target = named;
  for (int namesake = 2; !is_open(target); ++namesake) target = fmt::format("{}-{}", named, namesake);
  return folder_of(target, direction);
}

}  // namespace opsmith
