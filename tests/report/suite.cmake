target_sources(${suite} PRIVATE engine/run_fixture.cpp)
add_dependencies(${suite} opsmith)
