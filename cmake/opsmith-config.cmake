# find_package(opsmith) gives the target opsmith::sdk, and the function below.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
find_dependency(fmt)
find_dependency(nlohmann_json)
include(${CMAKE_CURRENT_LIST_DIR}/opsmith-targets.cmake)

# opsmith_add_plugin(NAME SOURCES file... [FILES file...]): makes the plugin's folder, NAME, in the build folder. It
# holds plugin.so, plugin.yaml and FILES, which are relative to the current source folder.
function(opsmith_add_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 plugin "" "" "SOURCES;FILES")
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${name})
  add_library(${name} MODULE ${plugin_SOURCES})
  target_link_libraries(${name} PRIVATE opsmith::sdk nlohmann_json::nlohmann_json)
  set_target_properties(${name} PROPERTIES PREFIX "" OUTPUT_NAME plugin CXX_VISIBILITY_PRESET hidden
                                           LIBRARY_OUTPUT_DIRECTORY ${folder})
  foreach(file plugin.yaml ${plugin_FILES})
    configure_file(${file} ${folder}/${file} COPYONLY)
  endforeach()
endfunction()
