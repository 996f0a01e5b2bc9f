cmake_minimum_required(VERSION 4.4)
project(opsmith VERSION 0.2.0 LANGUAGES CXX)

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "opsmith is built with GCC 16 or later, and ${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_VERSION}")
endif()

option(OPSMITH_TESTS "Build the tests" ON)
option(OPSMITH_WERROR "Treat compiler warnings as errors" OFF)
set(OPSMITH_SANITIZE "" CACHE STRING "address (with undefined behaviour) or thread; see tools/sanitize")

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF) # there are none, and scanning would turn off the unity build
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
# A unity build compiles each folder as one file, so the libraries' headers are parsed once a folder.
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

add_compile_options(-Wall -Wextra -Wno-missing-field-initializers $<$<BOOL:${OPSMITH_WERROR}>:-Werror>)
add_link_options(LINKER:--as-needed)
add_compile_definitions(FMT_SHARED)
include_directories(src)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)

include(cmake/Layout.cmake)
if(OPSMITH_SANITIZE)
  include(cmake/Sanitize.cmake)
endif()
add_subdirectory(src)
add_subdirectory(plugins)
include(cmake/Install.cmake)

if(OPSMITH_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(python)
endif()

if(OPSMITH_LIST_RUNTIME_SOURCES)
  include(cmake/RuntimeSources.cmake)
endif()
