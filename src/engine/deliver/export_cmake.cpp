#include "engine/deliver/export_cmake.h"

#include <fmt/core.h>

#include <map>

#include "measure/toolchain/program.h"
#include "util/base/error.h"

namespace opsmith {
namespace {

/// `blanks` are CMake text already. A manifest's ${NAME} or ${NAME:-} is a variable of the environment.
std::string cmake_command(const Strings& command, std::map<std::string, std::string> blanks) {
  blanks.insert({{"{flags}", " ${KERNEL_FLAGS}"}, {"{precompiled}", ""}, {host_compiler, " ${CMAKE_CXX_COMPILER}"}});
  std::string text;
  for (const std::string& word : command) {
    if (blanks.contains(word)) {
      text += blanks.at(word);
    } else if (word.contains("${")) {
      text += " \"" + replace_all(replace_all(word, "${", "$ENV{"), ":-}", "}") + '"';
    } else {
      text += cmake_words({word});
    }
  }
  return text;
}

}  // namespace

std::string cmake_words(const Strings& words) {
  std::string text;
  for (const std::string& word : words) {
    // CMake splits at a semicolon, and it or make expands a dollar sign, however they are quoted.
    if (word.contains("]=]") || word.find_first_of(";$") != std::string::npos)
      throw InputError(fmt::format("'{}' cannot be written in a CMake file", printable(word)));
    const bool is_plain = word.find_first_of(" \t\r\n\"#()[]\\") == std::string::npos;
    text += is_plain ? " " + word : " [=[" + word + "]=]";
  }
  return text;
}

std::string cmake_objects(const Target& target, const std::string& build, const Strings& files) {
  std::string text;
  int number = 0;
  for (const Stage& stage : target.own_language().stages) {
    for (const std::string& file : files) {
      if (!stage.linked || stage.scope != Stage::Scope::file || !matches_any(stage.sources, file)) continue;
      const std::string command =
          cmake_command(stage.command, {{"{input}", cmake_words({"./" + file})}, {"{output}", " <OBJECT>"}});
      text += fmt::format("add_object({} {}{})\n", build, ++number, command);
    }
  }
  return text;
}

std::string cmake_link_rule(const Target& target) {
  return cmake_command(target.link,
                       {{"{inputs}", " <OBJECTS>"}, {"{libraries}", " <LINK_LIBRARIES>"}, {"{output}", " <TARGET>"}});
}

}  // namespace opsmith
