file(STRINGS pyproject.toml stamped REGEX "^version = \"${PROJECT_VERSION}\"$")
if(NOT stamped)
  message(FATAL_ERROR "The version in python/pyproject.toml must be \"${PROJECT_VERSION}\"")
endif()

# One process for all of them, as PyTorch takes seconds to start.
add_test(NAME python.opsmith_torch COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/tests/run)
set_tests_properties(python.opsmith_torch PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)
