# A stand-in for an installation of CANN, in build/tests/cann. Sandboxes follow no link out of it, so it is copied.
file(GLOB_RECURSE cann CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_LIST_DIR} ${CMAKE_CURRENT_LIST_DIR}/cann/*)
foreach(file ${cann})
  configure_file(${CMAKE_CURRENT_LIST_DIR}/${file} ${file} COPYONLY)
endforeach()
add_library(acl_rt SHARED ${CMAKE_CURRENT_LIST_DIR}/cann/acl_rt.cpp)
set_target_properties(acl_rt PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/cann/lib64)
# The runner that loads it has no sanitizer.
target_compile_options(acl_rt PRIVATE -fno-sanitize=all)
target_link_options(acl_rt PRIVATE -fno-sanitize=all)
add_dependencies(${suite} acl_rt)
add_dependencies(${suite} plugins_languages_triton)

foreach(part build interpreter)
  add_test(NAME devices.triton_${part} COMMAND ${CMAKE_CURRENT_LIST_DIR}/triton/run test_${part})
  set_tests_properties(devices.triton_${part} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)
endforeach()
