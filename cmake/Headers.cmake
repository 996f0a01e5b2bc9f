# The headers that are installed for plugins' authors: those named here, those that a built-in plugin's library
# includes, and all that these include in turn. So a built-in plugin uses nothing that an outside one cannot, and no
# installed header needs one that is missing.
file(GLOB public CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/src src/plugin/*.h src/evidence/*.h)
list(APPEND public agent/support/secrets.h agent/support/transcript.h agent/support/watchdog.h util/data/json.h)

# Appends to the list named `result` each header of src/ that `file` includes.
function(opsmith_append_includes result file)
  # An edit of the file may change its includes, and so must configure again.
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(STRINGS ${file} lines REGEX "^#include \"")
  foreach(line ${lines})
    string(REGEX REPLACE "^#include \"([^\"]*)\".*" "\\1" header "${line}")
    if(EXISTS ${PROJECT_SOURCE_DIR}/src/${header})
      list(APPEND ${result} ${header})
    endif()
  endforeach()
  set(${result} ${${result}} PARENT_SCOPE)
endfunction()

file(GLOB plugin_sources CONFIGURE_DEPENDS plugins/*/*/*.cpp plugins/*/*/*.h)
foreach(source ${plugin_sources})
  opsmith_append_includes(public ${source})
endforeach()

set(installed "")
while(public)
  list(POP_FRONT public header)
  if(NOT header IN_LIST installed)
    list(APPEND installed ${header})
    opsmith_append_includes(public ${PROJECT_SOURCE_DIR}/src/${header})
    cmake_path(GET header PARENT_PATH folder)
    install(FILES src/${header} DESTINATION include/opsmith/${folder} COMPONENT headers)
  endif()
endwhile()

# `opsmith lint` holds a plugin to this list.
list(SORT installed)
list(JOIN installed "\n" lines)
file(CONFIGURE OUTPUT ${OPSMITH_RESOURCES}/public-headers.txt CONTENT "${lines}\n")
install(FILES ${OPSMITH_RESOURCES}/public-headers.txt DESTINATION lib/opsmith)
