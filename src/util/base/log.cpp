#include "util/base/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <array>

#include "util/base/text.h"

namespace opsmith::log {
namespace {

spdlog::logger& stderr_logger() {
  static spdlog::logger logger = [] {
    spdlog::logger made("opsmith", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    made.set_pattern("%H:%M:%S %v");
    return made;
  }();
  return logger;
}

spdlog::level::level_enum spdlog_level(Level level) {
  return std::array{spdlog::level::debug, spdlog::level::info, spdlog::level::warn}.at(static_cast<size_t>(level));
}

}  // namespace

void set_level(Level lowest) { stderr_logger().set_level(spdlog_level(lowest)); }

bool is_shown(Level level) { return stderr_logger().should_log(spdlog_level(level)); }

void write(Level level, const std::string& message) { stderr_logger().log(spdlog_level(level), printable(message)); }

}  // namespace opsmith::log
