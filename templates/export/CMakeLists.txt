# Written by opsmith export. One shared library for each direction and dtype.
cmake_minimum_required(VERSION 3.16)
project(@NAME@ LANGUAGES CXX)
include(GNUInstallDirs)

set(KERNEL_FLAGS@FLAGS@ CACHE STRING "Compiler flags of the kernels")
set(KERNEL_LIBRARIES@LIBRARIES@)
include(kernel.cmake)

function(add_kernel build folder)
  set(target ${PROJECT_NAME}_${build})
  add_library(${target} SHARED builds/entry.cpp)
  add_library(${PROJECT_NAME}::${build} ALIAS ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${build})
  target_compile_definitions(${target} PRIVATE OPSMITH_ENTRY=${target} OPSMITH_WORKSPACE_BYTES=${target}_workspace_bytes)
  target_compile_options(${target} PRIVATE "SHELL:-iquote \"${PROJECT_SOURCE_DIR}/builds/${build}\"")
  target_include_directories(${target} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                                 $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_compile_features(${target} INTERFACE cxx_std_17)
  target_link_libraries(${target} PRIVATE ${KERNEL_LIBRARIES})
  # Every kernel is called `kernel`, so each library shows only its own entry points, and those of its language.
  file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/${target}.map CONTENT "{ global: ${target}*; opsmith_*; local: *; };\n")
  target_link_options(${target} PRIVATE -Xlinker --version-script=${PROJECT_BINARY_DIR}/${target}.map)
  configure_kernel(${target} ${build} ${folder} ${ARGN})
  install(TARGETS ${target} EXPORT ${PROJECT_NAME})
endfunction()

# Objects that were compiled from another language when the kernel was exported.
function(link_objects build)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/ OUTPUT_VARIABLE objects)
  target_link_libraries(${PROJECT_NAME}_${build} PRIVATE ${objects})
endfunction()

@BUILDS@
install(DIRECTORY include/ TYPE INCLUDE)
install(EXPORT ${PROJECT_NAME} NAMESPACE ${PROJECT_NAME}:: FILE ${PROJECT_NAME}Config.cmake
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/${PROJECT_NAME})
