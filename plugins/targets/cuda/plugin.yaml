format: 1
kind: target
name: cuda
description: CUDA C++ on an NVIDIA GPU.
brief: |
  Write CUDA C++20 in kernel/*.cu; headers may sit beside it. It is compiled with `nvcc -O3` for the card in the
  hardware profile, without fast math. `kernel` is host code: it chooses sizes and launches on
  `static_cast<cudaStream_t>(a.stream)`, and need not wait, since the clock runs until the whole device is idle.
  Every call must launch. The pointers are device memory, aligned to 64 bytes; rows are not. op::Args can be passed
  to a __global__ function by value. op::fp16 and op::bf16 are __half and __nv_bfloat16: convert to float to compute.
  Host code may launch, set attributes, ask about the device, use streams and events, and call cudaMemsetAsync. It may
  not allocate (export `workspace_bytes`, see op.h), copy, start threads or register callbacks. cuBLAS, cuDNN, CUTLASS's
  kernels, Thrust and CUB's device-wide algorithms are refused; cub/block, cub/warp and cute are allowed. A matrix
  operator in fp16, bf16 or tf32 must use the tensor cores. Timed calls start with a cold L2, and a final verdict
  includes compute-sanitizer's memcheck and racecheck.

toolchain: [nvcc, --version]
flags: [-std=c++20, -O3, -cudart, shared, -Xcompiler, -fPIC]
sanitizer_flags: [-lineinfo]
stages:
  - name: compile
    sources: ["*.cu"]
    command: [nvcc, "{flags}", -x, cu, -include, cuda_fp16.h, -include, cuda_bf16.h, -DOP_FP16=__half,
              -DOP_BF16=__nv_bfloat16, -I., -c, "{input}", -o, "{output}"]
link: [nvcc, "{flags}", -shared, --no-device-link, "{inputs}", "{libraries}", -o, "{output}"]
runner: [nvcc, "{flags}", --no-device-link, -Xlinker, --export-dynamic, "{input}", "{libraries}", -o, "{output}"]
environment:
  CUDA_CACHE_DISABLE: "1"
  CUDA_MODULE_LOADING: EAGER  # or a path that a warm-up call did not take is loaded on the clock
hw: H100
calibration:
  source: runtime/calibrate.cu
  build: [nvcc, -std=c++20, -O3, -arch=sm_80, "{input}", -o, "{output}"]

device:
  runtime: runtime/device.cu
  host: cpu
  mounts: [/dev/nvidia*, /sys, /opt/cuda, "${CUDA_HOME}"]
  inherit: [CUDA_HOME, CUDA_VISIBLE_DEVICES, CUDA_DEVICE_ORDER, LD_LIBRARY_PATH]
  system_calls: [ioctl, poll, ppoll, fcntl, openat, madvise, eventfd2, getdents64, getuid, geteuid]
  models:
    - {profiles: [H100], names: ["*H100*"], flags: [-gencode, "arch=compute_90a,code=sm_90a"]}
    - {profiles: [H200], names: ["*H200*"], flags: [-gencode, "arch=compute_90a,code=sm_90a"]}
    - {profiles: ["*"], flags: [-arch=sm_80]}  # with PTX, which the driver compiles for any later card
  sanitizers:
    - [compute-sanitizer, --tool, memcheck, --padding, "128", --print-limit, "2", --show-backtrace, "no"]
    - [compute-sanitizer, --tool, racecheck, --print-limit, "2", --show-backtrace, "no"]
  report_lines: ["========= Invalid *", "========= @(Error|Warning): Race *", "=========   *"]
  vendor:
    includes: ["*/cublas*", "*/cudnn*", "*/cusparse*", "*/cusolver*", "*/cufft*", "*/thrust/*", "*/cub/cub.cuh",
               "*/cub/device/*", "*/cutlass/*/@(device|kernel)/*"]
    sources: ["${CUDA_HOME}/include/cccl/cub", /usr/local/cuda/include/cccl/cub, /usr/local/cuda/include/cub]
  matrix_unit:
    dtypes: [fp16, bf16, tf32]
    tokens: [mma_sync, make_tiled_mma, "*mma.sync*", "*mma.sp*", "*wgmma.mma_async*", "*tcgen05.mma*"]
    remedy: Multiply with nvcuda::wmma::mma_sync, or with mma.sync or wgmma in inline PTX.

# No copy, allocation, managed memory, callback or thread: host code never sees a tensor's values.
allowed_symbols:
  compiler: [_ITM_*, __gmon_start__, "__cxa_@(atexit|finalize|guard_*)", __gxx_personality_v0, _Unwind_*, __stack_chk_*,
     __assert_fail, abort, __tls_get_addr, exit]  # nvcc's host stub of a __device__ function calls exit
  registration: ["__cuda@(Register|Unregister)FatBinary?(End)", "__cudaRegister@(Function|Var)", __cudaInitModule,
     "__cuda@(Push|Pop)CallConfiguration", __cudaGetKernel]
  launches: [__cudaLaunchKernel, cudaLaunchKernel, cudaLaunchKernelExC, cudaLaunchCooperativeKernel, cudaMemsetAsync]
  questions: [cudaGetDevice, "cudaGetDeviceProperties?(_v2)", cudaDeviceGetAttribute, cudaOccupancy*, cudaFuncGetAttributes,
     "cudaFuncSet@(Attribute|CacheConfig)", "cuda@(Get|PeekAt)LastError", "cudaGetError@(Name|String)"]
  ordering: ["cudaStream@(Create*|Destroy|Synchronize|WaitEvent)", "cudaEvent@(Create*|Destroy|Record|Synchronize)",
     cudaDeviceSynchronize]
  host: [memcpy, memmove, memset, memcmp, "__mem*_chk", "@(sqrt|pow|exp|exp2|log|log2|floor|ceil|round|fmin|fmax)?(f)"]
  debugging: [printf, fprintf, "__*printf_chk", puts, stderr]
