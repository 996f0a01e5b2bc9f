// Parses its arguments as opsmith does, and runs nothing.

#include <cstdio>

#include "cli/command_line.h"

int main(int argc, char** argv) {
  try {
    opsmith::cli::parse_command_line({argv + 1, argv + argc});
  } catch (const opsmith::Error& error) {
    std::fputs(error.what(), stderr);
    return static_cast<int>(error.exit());
  }
}
