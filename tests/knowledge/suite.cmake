target_sources(${suite} PRIVATE engine/run_fixture.cpp)
