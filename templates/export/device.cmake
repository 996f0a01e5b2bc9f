# The kernels run on a device, so they are compiled and linked by the commands that they were verified with.
string(JOIN " " CMAKE_CXX_CREATE_SHARED_LIBRARY@LINK@
       -Xlinker -soname=<TARGET_SONAME> <LINK_FLAGS>)
set(CMAKE_LINK_DEPENDS_USE_LINKER OFF)  # it adds a flag that only a C++ compiler takes

function(configure_kernel target build folder)
  target_compile_definitions(${target} PRIVATE OPSMITH_ON_DEVICE)
  set_target_properties(${target} PROPERTIES SKIP_BUILD_RPATH ON)
endfunction()

# As in the verdict, what a compiler starts is looked for beside it, and then among the distribution's programs. Those are
# the ones that a vendor's compiler is made for: nvcc refuses a GCC that is newer than itself.
function(path_for_compiler name result)
  string(MAKE_C_IDENTIFIER "KERNEL_PROGRAM_${name}" found)
  find_program(${found} ${name} NO_CMAKE_PATH NO_CMAKE_ENVIRONMENT_PATH NO_CMAKE_SYSTEM_PATH)
  set(path "/usr/bin:$ENV{PATH}")
  if(${found})
    get_filename_component(beside "${${found}}" DIRECTORY)
    set(path "${beside}:${path}")
  endif()
  set(${result} "${path}" PARENT_SCOPE)
endfunction()

# Runs the command that follows in builds/BUILD, to make the object that <OBJECT> stands for.
function(add_object build number)
  set(folder ${PROJECT_SOURCE_DIR}/builds/${build})
  set(object ${PROJECT_BINARY_DIR}/${build}-${number}.o)
  file(GLOB_RECURSE inputs ${folder}/*)
  list(TRANSFORM ARGN REPLACE "^<OBJECT>$" ${object} OUTPUT_VARIABLE command)
  list(GET command 0 compiler)
  path_for_compiler(${compiler} path)
  add_custom_command(OUTPUT ${object} COMMAND ${CMAKE_COMMAND} -E env "PATH=${path}" ${command}
                     WORKING_DIRECTORY ${folder} DEPENDS ${inputs} VERBATIM)
  target_sources(${PROJECT_NAME}_${build} PRIVATE ${object})
endfunction()
