format: 1
kind: target
name: opencl
description: OpenCL C on any device with shared virtual memory, PoCL among them.
brief: |
  Write device code in OpenCL C in kernel/*.cl, and `kernel` in C++20 in kernel/*.cpp. The .cl files are compiled
  for the device when the kernel is built. In them `real` is the build's dtype; `load_real(p, i)` and
  `store_real(p, i, v)` read and write it as float, also where it is fp16 or bf16. Launch from the host with

      #include "launch.h"
      static opencl::Kernel scale("scale");  // a __kernel of any .cl file
      scale(a, {global sizes}, {local sizes, or none}, a.x, a.y, a.rows, float(a.eps));

  Arguments must have the sizes of the __kernel's parameters (int64_t is long), and `opencl::Local{bytes}` stands for
  a __local pointer. The clock runs until the queue is empty, and every call must launch. The pointers are device
  memory, aligned to 64 bytes; rows are not. Host code may not allocate (export `workspace_bytes`, see op.h), copy,
  map, make queues or start threads. On a processor, as under PoCL, give each work-item a long loop over float8 or
  float16 values.

toolchain: ["{cxx}", --version]
flags: [-std=c++20, -O2, -fPIC, -pipe, -fdiagnostics-plain-output, -fmax-errors=10, -DCL_TARGET_OPENCL_VERSION=200]
stages:
  - name: device
    sources: ["*.cl"]
    command: [sh, .target/embed.sh, "{input}", "{output}", "{flags}"]
  - name: host
    sources: ["*.cpp"]
    command: ["{cxx}", "{flags}", -iquote, ., -iquote, .target, -c, "{input}", -o, "{output}"]
link: ["{cxx}", "{flags}", -shared, "{inputs}", "{libraries}", -lOpenCL, -o, "{output}"]
runner: ["{cxx}", "{flags}", -O1, -rdynamic, -iquote, .target, "{input}", "{libraries}", -lOpenCL, -o, "{output}"]
environment:
  POCL_CACHE_DIR: /tmp/pocl
  POCL_MAX_PTHREAD_COUNT: "{cores}"
  POCL_WORK_GROUP_SPECIALIZATION: "0"  # it would start a linker, and a kernel's process can start nothing
  CUDA_CACHE_DISABLE: "1"
calibration:
  source: support/calibrate.cpp
  build: ["{cxx}", -std=c++20, -O1, -DCL_TARGET_OPENCL_VERSION=200, "{input}", -lOpenCL, -o, "{output}"]

device:
  runtime: runtime/device.cpp
  support: support
  host: cpu
  mounts: [/etc/OpenCL/vendors, /sys, /dev/dri, /dev/kfd, /dev/nvidia*, /opt/rocm*, /opt/intel, "${OCL_ICD_VENDORS}"]
  inherit: [OPSMITH_OPENCL_DEVICE, OCL_ICD_VENDORS, CUDA_VISIBLE_DEVICES, ROCR_VISIBLE_DEVICES, LD_LIBRARY_PATH]
  # PoCL unpacks a program into its cache, which is a folder in memory that ends with the process.
  system_calls: [ioctl, poll, ppoll, fcntl, open, openat, madvise, eventfd2, getdents64, getuid, geteuid, mkdir, mkdirat,
                 rename, renameat, unlink, unlinkat, fdatasync, fsync, getrusage]
  vendor:
    includes: ["*/clblas*", "*/clBLAS*", "*/clFFT*", "*/boost/compute*"]

# No buffer, copy, map, queue, user event, callback or thread.
allowed_symbols:
  compiler: [_ITM_*, __gmon_start__, "__cxa_@(atexit|finalize|guard_*)", __gxx_personality_v0, _Unwind_*, __stack_chk_*,
     __assert_fail, abort]
  programs: [clCreateProgramWithBinary, clBuildProgram, clCreateKernel, "clRelease@(Kernel|Program)"]
  launches: [clSetKernelArg, clSetKernelArgSVMPointer, clEnqueueNDRangeKernel, clFlush, clFinish]
  questions: ["clGet@(CommandQueue|Device|KernelWorkGroup)Info"]
  host: [memcpy, memmove, memset, memcmp, "__mem*_chk", "@(sqrt|pow|exp|exp2|log|log2|floor|ceil|round|fmin|fmax)?(f)"]
  debugging: [printf, fprintf, "__*printf_chk", puts, stderr]
