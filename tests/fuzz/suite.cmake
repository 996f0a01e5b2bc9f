find_package(rapidcheck REQUIRED)
target_link_libraries(${suite} PRIVATE rapidcheck)
