# What plugins and the worker link with.
add_library(opsmith_sdk SHARED)
set_target_properties(opsmith_sdk PROPERTIES OUTPUT_NAME opsmith LIBRARY_OUTPUT_DIRECTORY ${OPSMITH_RESOURCES})
target_link_libraries(opsmith_sdk PUBLIC fmt::fmt Threads::Threads)
target_link_options(opsmith_sdk PRIVATE LINKER:-Bsymbolic-functions)

opsmith_layer(util IN opsmith_sdk USES yaml-cpp spdlog libcrypto)
# Static, like RE2 below: each shared library slows the start of every command.
find_library(BOOST_WAVE libboost_wave.a REQUIRED)
target_link_libraries(opsmith_sdk PRIVATE ${BOOST_WAVE})
opsmith_layer(op IN opsmith_sdk)
opsmith_layer(mfu IN opsmith_sdk)
opsmith_layer(evidence IN opsmith_sdk)
opsmith_layer(workflow IN opsmith_sdk)
opsmith_layer(plugin IN opsmith_sdk)
opsmith_layer(gates IN opsmith_sdk)
opsmith_layer(measure IN opsmith_sdk USES libelf libseccomp libxxhash)
opsmith_layer(knowledge IN opsmith_sdk)
# Static too. Its code fits a shared library only with its symbols hidden.
find_library(SQLITE libsqlite3.a REQUIRED)
target_link_libraries(opsmith_sdk PRIVATE ${SQLITE})
target_link_options(opsmith_sdk PRIVATE LINKER:--exclude-libs,libsqlite3.a)
opsmith_resource(${CMAKE_CURRENT_SOURCE_DIR}/knowledge/everyday-names.txt everyday-names.txt)
opsmith_layer(agent IN opsmith_sdk)

add_executable(opsmith-worker measure/main.cpp)
set_target_properties(opsmith-worker PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${OPSMITH_RESOURCES})
target_link_libraries(opsmith-worker PRIVATE opsmith_sdk)

# Compiled at run time, by each target's toolchain and with each reference.
opsmith_resource(${CMAKE_CURRENT_SOURCE_DIR}/runner runner)
opsmith_resource(${CMAKE_CURRENT_SOURCE_DIR}/oracle oracle)
opsmith_resource(${PROJECT_SOURCE_DIR}/python/opsmith_torch opsmith_torch)
# Starts the worker on a remote lane.
opsmith_resource(${CMAKE_CURRENT_SOURCE_DIR}/measure/lane/remote remote)
set_source_files_properties(measure/lane/worker_bundle.cpp PROPERTIES COMPILE_DEFINITIONS OPSMITH_VERSION="${PROJECT_VERSION}")

# What only the command and the tests need.
add_library(opsmith_app STATIC)
target_link_libraries(opsmith_app PUBLIC opsmith_sdk)

opsmith_layer(engine IN opsmith_app EXCEPT git)

opsmith_layer(review IN opsmith_app)
find_library(RE2 libre2.a REQUIRED)
target_link_libraries(opsmith_app PRIVATE ${RE2})

opsmith_layer(batch IN opsmith_app)
opsmith_layer(report IN opsmith_app USES libcrypto zlib EXCEPT listener)
opsmith_resource(${CMAKE_CURRENT_SOURCE_DIR}/report/page report)
opsmith_module(git engine/git libgit2)
opsmith_module(listener report/listener cpp-httplib)

add_executable(opsmith cli/main.cpp)
set_target_properties(opsmith PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
opsmith_layer(cli IN opsmith)
target_link_libraries(opsmith PRIVATE opsmith_app)
add_dependencies(opsmith opsmith_git opsmith_listener opsmith-worker)
target_compile_definitions(opsmith_cli PRIVATE OPSMITH_VERSION="${PROJECT_VERSION}")
# CLI11 is slow to compile, so an edit of a command does not compile it again. Do not lower its optimization: the
# linker would take this file's slow copies of inline functions, such as std::string's, for the whole program.
set_source_files_properties(cli/command_line.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

foreach(folder briefs profiles schemas templates workflows)
  opsmith_resource(${PROJECT_SOURCE_DIR}/${folder} ${folder})
endforeach()

# Loops over whole tensors, which must be vectorized in every kind of build.
set_source_files_properties(op/elements.cpp op/random.cpp op/values.cpp measure/truth/error_sums.cpp measure/truth/truth_maker.cpp
                            PROPERTIES COMPILE_OPTIONS "-O3;-fno-math-errno;-fno-trapping-math")
