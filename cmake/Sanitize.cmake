# Builds the command, the worker, the plugins and the tests with sanitizers. Kernels and references are not affected.
if(OPSMITH_SANITIZE STREQUAL "address")
  set(sanitizer -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
elseif(OPSMITH_SANITIZE STREQUAL "thread")
  set(sanitizer -fsanitize=thread)
else()
  message(FATAL_ERROR "OPSMITH_SANITIZE takes address or thread, not '${OPSMITH_SANITIZE}'")
endif()
add_compile_options(${sanitizer} -g1 -fno-omit-frame-pointer)
add_link_options(${sanitizer})

# Tests start programs with an empty environment, and expect some to fail. So each program has its options built in,
# and leaves any report in a file, where tools/sanitize finds it. An abort is reported too, which is how undefined
# behaviour and the library's assertions get there.
set(log "log_path='${PROJECT_BINARY_DIR}/sanitizer-report'")
set(options "${log}:handle_abort=1")
file(CONFIGURE OUTPUT sanitizer_options.cpp CONTENT [[
extern "C" const char* __asan_default_options() { return "@options@"; }
extern "C" __attribute__((no_sanitize("thread")))
const char* __tsan_default_options() { return "@options@:halt_on_error=1"; }
// It calls mktime, which renews the time zone's name under a lock of the C library's that the sanitizer cannot see.
extern "C" __attribute__((no_sanitize("thread")))
const char* __tsan_default_suppressions() { return "race:git_signature_now"; }
extern "C" const char* __ubsan_default_options() { return "@log@:abort_on_error=1"; }
]] @ONLY)
add_library(sanitizer_options INTERFACE)
target_sources(sanitizer_options INTERFACE
               $<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:${PROJECT_BINARY_DIR}/sanitizer_options.cpp>)
link_libraries($<BUILD_INTERFACE:sanitizer_options>)
