target_sources(${suite} PRIVATE engine/run_fixture.cpp remote/ssh_server.cpp)
add_dependencies(${suite} opsmith plugins_backends_replay)
