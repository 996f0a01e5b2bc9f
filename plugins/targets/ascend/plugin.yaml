format: 1
kind: target
name: ascend
description: Ascend C on an Ascend 910B, 910C or 950.
brief: |
  Write an Ascend C operator for the chip in the hardware profile: arch22 (dav-2201) for 910B and 910C, arch35
  (dav-3510) for 950. With NAME the operator's name, kernel/ holds:

      wrapper.cpp                  defines `kernel`: plans the tiling, then calls the launch function with a.stream
      op_kernel/NAME_launch.asc    __global__ functions, and the host function that launches them with <<<blocks, 0, stream>>>
      op_kernel/NAME.cpp           the operator package's __global__ entry; share device code with the .asc in a header
      op_host/NAME_tiling.h, .cpp  the tiling as a plain function of sizes, which the wrapper and the package both call
      op_host/NAME_def.cpp         the OpDef, with every tensor under its name in op.h, and OP_ADD
      op_host/NAME_infershape.cpp  IMPL_OP_INFERSHAPE
      op_host/CMakeLists.txt

  Include op.h only in wrapper.cpp, which is built once for each dtype. Every call must launch, and need not wait.
  The pointers are global memory, aligned to 64 bytes; rows and tails are not, so move them with DataCopyPad. Host code
  may not copy memory or start threads; for scratch memory export `workspace_bytes` (see op.h). aclnn and the built-in
  operators' sources may be neither included nor copied. A matrix operator must use the cube unit. A final verdict
  shows msprof's pipe ratios.

library: plugin.so
serves: [device.host_files]  # in other targets' manifests too
toolchain: [bisheng, --version]
flags: [-O2, -fPIC]
stages:
  - name: device
    sources: ["op_kernel/*.asc"]
    command: [bisheng, -c, "{input}", -o, "{output}", "{flags}"]
  - name: tiling
    sources: ["op_host/*_tiling.cpp"]
    command: &host [bisheng, -c, "{input}", -o, "{output}", -O2, -fPIC, -std=c++17, -I., "-I${ASCEND_HOME_PATH}/include",
                    "-I${ASCEND_HOME_PATH}/asc/include"]
  - name: wrapper
    sources: [wrapper.cpp]
    command: *host
  - name: registration
    sources: ["op_host/*_@(def|infershape).cpp"]
    command: *host
    linked: false
link: [bisheng, -shared, -fPIC, "{inputs}", "{libraries}", -o, "{output}"]
runner: [g++, -std=c++20, -O1, -rdynamic, "{input}", -ldl, -o, "{output}"]
environment:
  HOME: /tmp  # for the runtime's logs
hw: 910C_die
calibration:
  source: runtime/calibrate.asc
  build: [bisheng, "{input}", -o, "{output}", "{flags}"]

device:
  runtime: runtime/device.cpp
  host: cpu
  mounts: ["${ASCEND_HOME_PATH}", /dev/davinci*, /dev/devmm_svm, /dev/hisi_hdc, /etc/ascend_install.info, /sys]
  inherit: [ASCEND_HOME_PATH, ASCEND_OPP_PATH, ASCEND_RT_VISIBLE_DEVICES, LD_LIBRARY_PATH]
  system_calls: [ioctl, poll, ppoll, select, pselect6, epoll_wait, epoll_pwait, epoll_ctl, fcntl, open, openat, madvise,
                 eventfd2, getdents64, getuid, geteuid, getppid, mkdir, mkdirat, rename, renameat, unlink, unlinkat, chmod,
                 fchmod, fchmodat, fchown, fsync, flock, mlock, munlock, sendto, recvfrom, sendmsg, recvmsg]
  models:
    - {profiles: [910B*], names: ["Ascend910B[1-4]*"], flags: [--npu-arch=dav-2201]}
    - {profiles: [910C*], names: [Ascend910_93*], flags: [--npu-arch=dav-2201]}
    - {profiles: [950*], names: [Ascend950*], flags: [--npu-arch=dav-3510]}
  profiler:
    command: [msprof, "--output={output}", --task-time=l1, --ai-core=on, --aic-mode=task-based, --aic-metrics=PipeUtilization]
    table: op_summary*.csv
    duration: Task Duration(us)
    counters:
      blocks: [Block Num, Block Dim]
      aic_mac_ratio: [aic_mac_ratio]
      aic_scalar_ratio: [aic_scalar_ratio]
      aic_mte1_ratio: [aic_mte1_ratio]
      aic_mte2_ratio: [aic_mte2_ratio]
      aic_fixpipe_ratio: [aic_fixpipe_ratio]
      aiv_vec_ratio: [aiv_vec_ratio]
      aiv_scalar_ratio: [aiv_scalar_ratio]
      aiv_mte2_ratio: [aiv_mte2_ratio]
      aiv_mte3_ratio: [aiv_mte3_ratio]
    advice:
      - when: aiv_scalar_ratio > max(0.4, aiv_vec_ratio, aiv_mte2_ratio, aiv_mte3_ratio)
        say: The scalar pipe is the busiest. Move index arithmetic into the tiling, drop GetValue and SetValue, and
          give each instruction a longer tile.
      - when: aiv_vec_ratio > 0.7
        say: The vector pipe is the limit. Fuse or drop passes over a tile, and avoid casts.
      - when: max(aiv_mte2_ratio, aiv_mte3_ratio) > 0.7
        say: Moving data is the limit. Read each value once, in long copies that start on 512-byte boundaries.
      - when: aiv_vec_ratio > 0 and max(aiv_vec_ratio, aiv_scalar_ratio, aiv_mte2_ratio, aiv_mte3_ratio) <= 0.7
        say: No vector pipe is kept busy, so they wait for one another. Double-buffer the tiles, and replace
          barriers on all pipes with events between two.
      - when: aic_mac_ratio > 0 and aic_mac_ratio < 0.7 and aic_mte2_ratio > aic_mac_ratio
        say: The cube unit waits for its operands. Keep larger tiles in L1, and load the next while it multiplies.
      - when: blocks < 20
        say: There are fewer blocks than any of these chips has cores. Split the work further if it is large enough.
  vendor:
    includes: ["*/aclnnop/*", "*/aclnn_*", "*/opp/*", "*/built-in/*"]
    sources: ["${ASCEND_HOME_PATH}/opp/built-in/op_impl/ai_core/tbe/impl"]
  matrix_unit:
    dtypes: [fp32, tf32, fp16, bf16]
    tokens: [Mmad*, Matmul, MatmulImpl, REGIST_MATMUL_OBJ, asc_mmad*]
    counter: aic_mac_ratio
    remedy: Multiply on the cube unit, with AscendC::Mmad or AscendC::Matmul.
  host_files:
    op_kernel/{op}.cpp: [__global__]
    op_host/{op}_def.cpp: [OpDef, OP_ADD, SetTiling, AddConfig, "{tensors}"]
    op_host/{op}_infershape.cpp: [IMPL_OP_INFERSHAPE]
    op_host/{op}_tiling.cpp: []
    op_host/{op}_tiling.h: []
    op_host/CMakeLists.txt: []

# bisheng links CANN's launch code into each kernel, and these are what that code imports. It has no copy and no thread.
allowed_symbols:
  compiler: [_ITM_*, __gmon_start__, __cxa_*, __gxx_personality_v0, _Unwind_*, __stack_chk_*, __assert_fail, abort,
     __tls_get_addr, __errno_location, __libc_single_threaded, __once_proxy]
  cpp_runtime: ["_Zn[wa]*", "_Zd[la]*", "_ZSt*__throw_*", "_ZSt*_Rb_tree_*", "_ZSt*__once_call*", _ZSt9terminatev, "_ZN?(K)St7__cxx11*",
     "_ZN?(K)Ss*", "_ZN?(K)St8__detail*", "_ZNSt8ios_base4Init*", "_ZT[VIS]*", "pthread_@(once|mutex_lock|mutex_unlock)"]
  launches: [aclrtLaunchKernelWithHostArgs, aclrtLaunchKernelWithArgsArray, aclrtLaunchKernelWithConfig, aclrtLaunchKernel]
  launch_code: [aclrtBinary*, "aclrt@(Malloc|Free)?(Host)", "aclrt@(Create|Destroy)@(Event|Stream)*", aclrtRecordEvent,
     aclrtStreamWaitEvent, aclrtCtxGetCurrentDefaultStream, aclrtGetHardwareSyncAddr, aclrtRegStreamStateCallback,
     rtFunctionGetMetaInfo*, Msprof*, mmGetTid, Dlog*, CheckLogLevel, "@(memcpy|memset|strcpy|snprintf)_s"]
  questions: [aclrtGetDevice, aclrtGetDeviceInfo, aclrtGetSocName, aclrtSynchronizeStream]
  host: [memcpy, memmove, memset, memcmp, "__mem*_chk", "str@(len|cmp|ncmp)", malloc, free,
     "@(sqrt|pow|exp|exp2|log|log2|floor|ceil|round|fmin|fmax)?(f)"]
  debugging: [printf, fprintf, "__*printf_chk", puts, stderr]
