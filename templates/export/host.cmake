# The kernels run on the processor, so CMake's own compiler builds them.
function(configure_kernel target build folder)
  target_compile_options(${target} PRIVATE ${KERNEL_FLAGS} "SHELL:-iquote \"${PROJECT_SOURCE_DIR}/${folder}\"")
  target_link_options(${target} PRIVATE ${KERNEL_FLAGS})
  target_sources(${target} PRIVATE ${ARGN})
endfunction()
