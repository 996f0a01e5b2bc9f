format: 1
kind: target
name: cpu
description: C++20 on this machine's processor, compiled for its own instruction set.
brief: |
  Write C++20 in kernel/*.cpp; headers may sit beside it. It is compiled with
  `g++ -std=c++20 -O3 -march=native -fopenmp -fno-math-errno` (no -ffast-math, so vectorize reductions
  yourself or with `#pragma omp simd reduction`). Intrinsics, GCC vector types, OpenMP and std::thread are
  allowed; OpenMP starts one thread for each core that you are timed on. The C and C++ runtimes and libm are
  the only libraries: no BLAS, files, sockets or other processes. Tensors are aligned to 64 bytes, but their
  rows are not, and reading even one element past a tensor is refused. For scratch memory, export
  `workspace_bytes` (see op.h). `lscpu` shows the instruction sets and caches, unless the lane is another
  machine; GCC vector types suit any. Put the system includes first in each file: they are then precompiled.

toolchain: ["{cxx}", --version]
flags: [-std=c++20, -O3, -march=native, -fopenmp, -fno-math-errno, -fPIC, -pipe, -fdiagnostics-plain-output, -fmax-errors=10]
sanitizer_flags: [-O1, -g1, "-fsanitize=address,undefined", -fno-sanitize=vptr, -fno-sanitize-recover=all]
stages:
  - name: compile
    sources: ["*.cpp", "*.cc", "*.cxx"]
    command: ["{cxx}", "{flags}", "{precompiled}", -iquote, ., -c, "{input}", -o, "{output}"]
    precompile: ["{cxx}", "{flags}", -x, c++-header, "{input}", -o, "{output}"]
link: ["{cxx}", "{flags}", -shared, -fuse-ld=mold, "-Wl,--as-needed,--no-fork,--threads=1", "{inputs}", "{libraries}", -o, "{output}"]
# A kernel can load only the libraries that the runner is linked with.
runner: ["{cxx}", "{flags}", -no-pie, "-Wl,--no-as-needed", "{input}", "{libraries}", -lmvec, -o, "{output}"]
environment:
  GOMP_SPINCOUNT: "10000"  # longer spins make a busy machine crawl
calibration:
  source: runtime/calibrate.cpp
  build: ["{cxx}", -std=c++20, -O2, -march=native, -pthread, "{input}", -o, "{output}"]

# Extended shell patterns, in groups that only serve the reader.
allowed_symbols:
  compiler: [_ITM_*, __gmon_start__, __cxa_*, __gxx_personality_v0, _Unwind_*, __stack_chk_*, __tls_get_addr, __dynamic_cast,
     __libc_single_threaded, __errno_location, __once_proxy, __assert_fail, abort, __getauxval, getauxval,
     "__*[sdhx][fc][23]", "__*ti[34]", __popcount*, __cpu_*]
  cpp_runtime: ["_Zn[wa]*", "_Zd[la]*", "_ZS[tabdios]*", "_ZNS[tabdios]*", "_ZNKS[tabdios]*", "_ZT[VIST]*"]
  memory: [memcpy, memmove, memset, memcmp, memchr, "__mem*_chk", strlen, strcmp, malloc, calloc, realloc, free, aligned_alloc,
     posix_memalign, memalign, qsort]
  threads: [GOMP_*, omp_*, pthread_*, sem_init, sem_wait, sem_trywait, sem_post, sem_destroy, sched_yield, sched_getaffinity,
     __sched_cpucount, sysconf, nanosleep, clock_gettime]
  waiting: [syscall]  # std::atomic::wait calls it; the filter decides which calls succeed
  mathematics: [_ZGV*, "fe[gs]et*", "@(sqrt|cbrt|hypot|pow|exp|exp2|exp10|expm1|log|log2|log10|log1p|logb|ilogb|erf|erfc|[lt]gamma)?([fl])",
     "?(a)@(sin|cos|tan)?(h)?([fl])", "@(atan2|sincos|fabs|fmax|fmin|fdim|fma|fmod|remainder|remquo|copysign|nextafter|nan)?([fl])",
     "@(floor|ceil|trunc|?(l|ll)round|roundeven|?(l|ll)rint|nearbyint|frexp|ldexp|modf|scalb?(l)n)?([fl])"]
  debugging: [printf, fprintf, "__*printf_chk", snprintf, puts, fputs, putchar, fputc, fwrite, fflush, stdout, stderr]
