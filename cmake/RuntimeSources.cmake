# The sources that opsmith compiles at run time, as a target that is never built, so that clang-tidy learns of them.
file(GLOB sources src/runner/*.cpp plugins/targets/*/runtime/*.cpp plugins/targets/*/support/*.cpp)
add_library(runtime_sources OBJECT EXCLUDE_FROM_ALL ${sources} src/oracle/driver.cpp)
set_target_properties(runtime_sources PROPERTIES UNITY_BUILD OFF)
target_include_directories(runtime_sources PRIVATE src/runner plugins/targets/opencl/support ${PROJECT_BINARY_DIR}/oracle)
target_compile_options(runtime_sources PRIVATE -march=native)

# The oracle needs some operator's op.h.
file(CONFIGURE OUTPUT oracle/op.h CONTENT [[
#define OPSMITH_SCALAR double
#include "oracle/variable.h"
namespace op {
using real = opsmith::oracle::Variable;
struct Args { real* y; };
}
void reference(const op::Args& a);
]])
