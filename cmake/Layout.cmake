# The build tree has the shape of an installation: build/opsmith, and everything else in lib/opsmith.
set(OPSMITH_RESOURCES ${PROJECT_BINARY_DIR}/lib/opsmith)
set(OPSMITH_OPEN_TO_ALL OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(OPSMITH_INSTALL_PATTERNS PATTERN __pycache__ EXCLUDE PATTERN .* EXCLUDE PATTERN *.sh PERMISSIONS ${OPSMITH_OPEN_TO_ALL})

# Links data into lib/opsmith, so that editing it needs no build. An installation gets a copy.
function(opsmith_resource source destination)
  get_filename_component(folder ${OPSMITH_RESOURCES}/${destination} DIRECTORY)
  file(MAKE_DIRECTORY ${folder})
  file(CREATE_LINK ${source} ${OPSMITH_RESOURCES}/${destination} SYMBOLIC)
  cmake_path(GET destination PARENT_PATH parent)
  if(IS_DIRECTORY ${source})
    install(DIRECTORY ${source}/ DESTINATION lib/opsmith/${destination} ${OPSMITH_INSTALL_PATTERNS})
  elseif(source MATCHES "\\.sh$")
    install(PROGRAMS ${source} DESTINATION lib/opsmith/${parent})
  else()
    install(FILES ${source} DESTINATION lib/opsmith/${parent})
  endif()
endfunction()

# A binary has one search path for the build tree and the installation. Otherwise CMake would pad the build's with
# empty entries, which make the loader look in the current folder.
function(opsmith_install target destination search_path)
  set_target_properties(${target} PROPERTIES INSTALL_RPATH "${search_path}" BUILD_WITH_INSTALL_RPATH ON)
  install(TARGETS ${target} DESTINATION ${destination})
endfunction()

# Links `target` with libraries, by their pkg-config names.
function(opsmith_use target)
  foreach(package ${ARGN})
    if(NOT TARGET PkgConfig::${package})
      pkg_check_modules(${package} REQUIRED IMPORTED_TARGET GLOBAL ${package})
    endif()
    target_link_libraries(${target} PRIVATE PkgConfig::${package})
  endforeach()
endfunction()

# opsmith_layer(NAME IN BINARY [USES package...] [EXCEPT folder...]): src/NAME and the folders in it, as a part of
# BINARY. A unity build compiles each folder as one file. A main.cpp is left out.
function(opsmith_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" IN "USES;EXCEPT")
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${name}/*.cpp ${name}/*/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  foreach(folder ${layer_EXCEPT})
    list(FILTER sources EXCLUDE REGEX "^${name}/${folder}/")
  endforeach()
  foreach(source ${sources})
    cmake_path(GET source PARENT_PATH folder)
    string(REPLACE "/" "_" group ${folder})
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  add_library(opsmith_${name} OBJECT ${sources})
  set_target_properties(opsmith_${name} PROPERTIES UNITY_BUILD_MODE GROUP)
  opsmith_use(opsmith_${name} ${layer_USES})
  target_link_libraries(${layer_IN} PRIVATE opsmith_${name})
endfunction()

# A library for dlopen, as lib/opsmith/PLACE/NAME.so, from the sources that follow.
function(opsmith_loadable target place name search_path)
  add_library(${target} MODULE ${ARGN})
  target_link_libraries(${target} PRIVATE opsmith_sdk)
  set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME ${name} CXX_VISIBILITY_PRESET hidden
                                             LIBRARY_OUTPUT_DIRECTORY ${OPSMITH_RESOURCES}/${place})
  opsmith_install(${target} lib/opsmith/${place} "${search_path}")
endfunction()

# `folder` as NAME.so, which util/proc/module.h loads only for the commands that need its library.
function(opsmith_module name folder package)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  opsmith_loadable(opsmith_${name} "" ${name} "$ORIGIN" ${sources})
  opsmith_use(opsmith_${name} ${package})
endfunction()

# The plugin in `folder`: its data, and its *.cpp as plugin.so. Code that is only compiled at run time
# goes in a folder below. A plugin.cmake there may add to the target named by `plugin`.
function(opsmith_plugin folder)
  file(RELATIVE_PATH place ${PROJECT_SOURCE_DIR} ${folder})
  file(GLOB data CONFIGURE_DEPENDS RELATIVE ${folder} ${folder}/*)
  list(FILTER data EXCLUDE REGEX "\\.(cpp|h|cmake)$")
  foreach(entry ${data})
    opsmith_resource(${folder}/${entry} ${place}/${entry})
  endforeach()
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(sources)
    string(REPLACE "/" "_" plugin ${place})
    opsmith_loadable(${plugin} ${place} plugin "$ORIGIN/../../.." ${sources})
    include(${folder}/plugin.cmake OPTIONAL)
  endif()
endfunction()
