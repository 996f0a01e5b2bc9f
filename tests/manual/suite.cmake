add_executable(parse-only manual/parser/main.cpp)
target_link_libraries(parse-only PRIVATE opsmith_cli opsmith_app)
add_dependencies(${suite} opsmith parse-only plugins_backends_manual plugins_backends_replay plugins_backends_tune)
target_compile_definitions(${suite} PRIVATE OPSMITH_CMAKE="${CMAKE_COMMAND}" OPSMITH_CXX="${CMAKE_CXX_COMPILER}")
