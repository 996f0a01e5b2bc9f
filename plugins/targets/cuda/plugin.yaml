format: 1
kind: target
name: cuda
description: CUDA C++ on an NVIDIA GPU.
brief: |
  Write CUDA C++20 in kernel/*.cu; headers may sit beside it. It is compiled with `nvcc -O3` for the card's own
  architecture (sm_90a on Hopper), without fast math. `kernel` is host code: it chooses sizes and launches on
  `static_cast<cudaStream_t>(a.stream)`, and need not wait. A launch on any other stream makes the export wait for the
  whole card. Every call must launch. The pointers are device memory, aligned to 64 bytes; rows are not. op::Args can be
  passed to a __global__ function by value. op::fp16 and op::bf16 are __half and __nv_bfloat16: convert to float to
  compute. Host code may launch, set attributes, ask about the device, use streams and events, make tensor maps
  (cuTensorMapEncodeTiled, from <cuda.h>) and call cudaMemsetAsync. It may not allocate on the device (export
  `workspace_bytes`, see op.h), copy, start threads or register callbacks. cuBLAS, cuDNN, CUTLASS's kernels and
  collectives, Thrust and CUB's device-wide algorithms are refused; cub/block and cub/warp are allowed, and so is cute
  where the machine has it. A matrix operator in fp16, bf16 or tf32 must use the tensor cores. Each timed call starts
  with a cold L2, and lasts from its first launch until all its streams are idle; host code that keeps the card waiting
  is charged. A final verdict includes compute-sanitizer's memcheck and racecheck, and Nsight Compute's counters where
  it is installed.

toolchain: [nvcc, --version]
flags: [-std=c++20, -O3, -cudart, shared, -Xcompiler, -fPIC]
sanitizer_flags: [-lineinfo]
stages:
  - name: compile
    sources: ["*.cu"]
    command: [nvcc, "{flags}", -x, cu, -include, cuda_fp16.h, -include, cuda_bf16.h, -DOP_FP16=__half,
              -DOP_BF16=__nv_bfloat16, --expt-relaxed-constexpr, -I., "-I${CUTLASS_PATH:-}/include", -c, "{input}",
              -o, "{output}"]
link: [nvcc, "{flags}", -shared, --no-device-link, "{inputs}", "{libraries}", -o, "{output}"]
runner: [nvcc, "{flags}", --no-device-link, -Xlinker, --export-dynamic, "{input}", "{libraries}", -o, "{output}"]
environment:
  CUDA_CACHE_DISABLE: "1"
  CUDA_MODULE_LOADING: EAGER  # or a path that a warm-up call did not take is loaded on the clock
hw: H100  # only where there is no card to ask
calibration:
  source: runtime/calibrate.cu
  build: [nvcc, "{flags}", "{input}", -o, "{output}"]

device:
  runtime: runtime/device.cu
  host: cpu
  torch: cuda
  mounts: [/dev/nvidia*, /sys, /opt/cuda, /opt/nvidia/nsight-compute, "${CUDA_HOME}", "${CUTLASS_PATH}/include"]
  inherit: [CUDA_HOME, NVCC_CCBIN, CUTLASS_PATH, CUDA_VISIBLE_DEVICES, CUDA_DEVICE_ORDER, LD_LIBRARY_PATH]
  system_calls: [ioctl, poll, ppoll, fcntl, openat, madvise, eventfd2, getdents64, getuid, geteuid]
  probe:
    source: runtime/probe.cu
    build: [nvcc, "{flags}", -x, c++, "{input}", -o, "{output}"]
  # The names are the SXM cards' alone. The PCIe and NVL cards, the GH200 and a MIG slice have other peaks.
  models:
    - {profiles: [H100], names: [NVIDIA H100 80GB HBM3], flags: [-gencode, "arch=compute_90a,code=sm_90a"]}
    - {profiles: [H200], names: [NVIDIA H200], flags: [-gencode, "arch=compute_90a,code=sm_90a"]}
    - {profiles: ["*"], flags: [-arch=sm_80]}
  sanitizers:
    - [compute-sanitizer, --tool, memcheck, --padding, "128", --print-limit, "2", --show-backtrace, "no"]
    - [compute-sanitizer, --tool, racecheck, --print-limit, "2", --show-backtrace, "no"]
  report_lines: ["========= Invalid *", "========= @(Error|Warning): Race *", "=========   *"]
  profiler:
    # By default it would lock the card's clocks, for everybody who uses it.
    command: [ncu, --clock-control, none, --kernel-name, "regex:^(?!opsmith_)", --metrics, "{columns}", --csv, --page, raw,
              --print-units, base, --log-file, "{output}/counters.csv"]
    table: counters.csv
    duration: gpu__time_duration.sum
    counters:
      kernel_ns: [gpu__time_duration.sum]
      compute_pct: [sm__throughput.avg.pct_of_peak_sustained_elapsed]
      dram_pct: [gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed]
      l2_pct: [lts__throughput.avg.pct_of_peak_sustained_elapsed]
      l1_pct: [l1tex__throughput.avg.pct_of_peak_sustained_elapsed]
      tensor_pct: [sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_elapsed]
      tensor_cycles: [sm__pipe_tensor_cycles_active.sum]
      fp64_pct: [sm__pipe_fp64_cycles_active.avg.pct_of_peak_sustained_active]
      special_pct: [sm__inst_executed_pipe_xu.avg.pct_of_peak_sustained_active]
      occupancy_pct: [sm__warps_active.avg.pct_of_peak_sustained_active]
      possible_occupancy_pct: [sm__maximum_warps_per_active_cycle_pct]
      registers: [launch__registers_per_thread]
      shared_bytes: [launch__shared_mem_per_block]
      blocks: [launch__grid_size]
      multiprocessors: [launch__sm_count]
      waves: [launch__waves_per_multiprocessor]
      load_efficiency_pct: [smsp__sass_average_data_bytes_per_sector_mem_global_op_ld.pct]
      store_efficiency_pct: [smsp__sass_average_data_bytes_per_sector_mem_global_op_st.pct]
      shared_passes: [l1tex__data_pipe_lsu_wavefronts_mem_shared.sum]
      bank_conflicts: [l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum]
      local_stores: [l1tex__t_sectors_pipe_lsu_mem_local_op_st.sum]
      memory_stall_pct: [smsp__warp_issue_stalled_long_scoreboard_per_warp_active.pct]
      barrier_stall_pct: [smsp__warp_issue_stalled_barrier_per_warp_active.pct]
    advice:
      - when: dram_pct > 70
        say: The card's memory is the limit. Only moving fewer bytes can help, so read each value once.
      - when: blocks < multiprocessors
        say: There are fewer blocks than multiprocessors. Split the work further if it is large enough.
      - when: waves > 1 and waves < 3 and waves % 1 > 0 and waves % 1 < 0.4
        say: The last wave of blocks leaves most of the card idle. Size the grid to whole waves, or loop inside fewer blocks.
      - when: load_efficiency_pct > 0 and load_efficiency_pct < 60
        say: Loads use little of each 32-byte sector. Let neighbouring threads read neighbouring addresses.
      - when: store_efficiency_pct > 0 and store_efficiency_pct < 60
        say: Stores fill little of each 32-byte sector. Let neighbouring threads write neighbouring addresses.
      - when: bank_conflicts > 0.3 * shared_passes and l1_pct > 30
        say: Bank conflicts repeat many accesses to shared memory. Pad or swizzle its rows.
      - when: local_stores > 0
        say: Some values live in local memory. Keep fewer at once, and index arrays only with constants.
      - when: fp64_pct > 20
        say: Much of the arithmetic is in double. Look for literals without an f, and for attributes used as they are.
      - when: special_pct > 60
        say: The special function unit is the limit. Use fewer exponentials, divisions and conversions.
      - when: memory_stall_pct > 40 and max(dram_pct, l2_pct, l1_pct) < 60
        say: Warps wait for memory that is not busy. Load 16 bytes a thread, and start several loads before using the first.
      - when: possible_occupancy_pct < 30 and max(compute_pct, dram_pct) < 50
        say: Few warps fit a multiprocessor, and no unit is kept busy. Use fewer registers or less shared memory, or
          load the next tile while computing on this one.
      - when: barrier_stall_pct > 25
        say: Warps often wait at barriers. Reduce within a warp by shuffles, or use smaller blocks.
      - when: tensor_cycles > 0 and tensor_pct < 40
        say: The tensor cores are idle for most of the time. Use larger tiles, and copy the next ones asynchronously.
  vendor:
    includes: ["*/cublas*", "*/cudnn*", "*/cusparse*", "*/cusolver*", "*/cufft*", "*/thrust/*", "*/cub/cub.cuh",
               "*/cub/device/*", "*/cutlass/*/@(device|kernel|collective|threadblock)/*"]
    sources: ["${CUDA_HOME}/include/cccl/cub", /usr/local/cuda/include/cccl/cub, /usr/local/cuda/include/cub]
  matrix_unit:
    dtypes: [fp16, bf16, tf32]
    tokens: [mma_sync, make_tiled_mma, "*mma.sync*", "*mma.sp*", "*wgmma.mma_async*", "*tcgen05.mma*"]
    # Another language may leave its machine code in cubins. An instruction's line is its address, any predicate, and its
    # name with modifiers.
    disassemble:
      - sh
      - -ec
      - |
        for file; do case $file in *.so | *.cubin) cuobjdump --dump-sass "$file" >>"$0.sass" 2>"$0.log" ||
          grep -q 'does not contain device code' "$0.log" || { cat "$0.log"; exit 1; } ;; esac; done
        sed -En 's,^\s*/\*[0-9a-f]+\*/\s+(@\S+\s+)?([A-Z0-9_]+).*,\2,p' "$0.sass" | sort -u >"$0"
      - "{output}"
      - "{inputs}"
    instructions: ["*MMA"]  # HMMA, HGMMA on Hopper, UTCHMMA on Blackwell, and their kin
    counter: tensor_cycles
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
  # The runtime lets the last two find only the first.
  tensor_maps: ["cuTensorMap@(Encode*|ReplaceAddress)", "cudaGetDriverEntryPoint?(ByVersion)", cudaDriverGetVersion]
  # Containers, strings, exceptions and printing, which headers bring along. No file, thread or clock.
  cpp_runtime: ["_Zn[wa]*", "_Zd[la]*", "_ZSt*__throw_*", "_ZSt*_Rb_tree_*", _ZSt9terminatev, "_ZN?(K)St7__cxx11*",
     "_ZN?(K)St8__detail*", "_ZN?(K)St+([0-9])@(*_error|exception|invalid_argument|out_of_range)*", "_ZT[VIS]*",
     "__cxa_@(*_exception|throw*|rethrow|begin_catch|end_catch|pure_virtual)", __libc_single_threaded,
     "_ZNSt8ios_base4Init*", _ZSt21ios_base_library_initv, "_ZSt4@(cout|cerr|endl*)", "_ZNSo*", "_ZSt16__ostream_insert*",
     "_ZStls*", "_ZNKSt5ctype*", "_ZNSt9basic_ios*"]
  host: [memcpy, memmove, memset, memcmp, "str@(len|cmp)", "__mem*_chk",
     "@(sqrt|pow|exp|exp2|log|log2|floor|ceil|round|fmin|fmax)?(f)"]
  debugging: [printf, fprintf, "__*printf_chk", puts, putchar, fwrite, stderr]
