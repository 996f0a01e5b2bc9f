#pragma once

#include <fmt/core.h>

#include <string>
#include <utility>

/// Progress and warnings, always on stderr. Keeps spdlog's headers out of other files.
namespace opsmith::log {

enum class Level { debug, info, warning };

void set_level(Level lowest);
bool is_shown(Level level);
void write(Level level, const std::string& message);

template <class... Args>
void debug(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::debug, fmt::format(format, std::forward<Args>(args)...));
}

template <class... Args>
void info(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::info, fmt::format(format, std::forward<Args>(args)...));
}

template <class... Args>
void warn(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::warning, "warning: " + fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace opsmith::log
