# The kernels run on a device, so they are compiled and linked by the commands that they were verified with.
string(JOIN " " CMAKE_CXX_CREATE_SHARED_LIBRARY@LINK@
       -Xlinker -soname=<TARGET_SONAME> <LINK_FLAGS>)
set(CMAKE_LINK_DEPENDS_USE_LINKER OFF)  # it adds a flag that only a C++ compiler takes

function(configure_kernel target build folder)
  target_compile_definitions(${target} PRIVATE OPSMITH_ON_DEVICE)
  set_target_properties(${target} PROPERTIES SKIP_BUILD_RPATH ON)
endfunction()

# Runs the command that follows in builds/BUILD, to make the object that <OBJECT> stands for.
function(add_object build number)
  set(folder ${PROJECT_SOURCE_DIR}/builds/${build})
  set(object ${PROJECT_BINARY_DIR}/${build}-${number}.o)
  file(GLOB_RECURSE inputs ${folder}/*)
  list(TRANSFORM ARGN REPLACE "^<OBJECT>$" ${object} OUTPUT_VARIABLE command)
  add_custom_command(OUTPUT ${object} COMMAND ${command} WORKING_DIRECTORY ${folder} DEPENDS ${inputs} VERBATIM)
  target_sources(${PROJECT_NAME}_${build} PRIVATE ${object})
endfunction()
