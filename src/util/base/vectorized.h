#pragma once

/// Before a function of loops over whole tensors: it is compiled for each width of vectors, and the loader picks one.
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__)  // which is not ready when the loader picks
#define OPSMITH_VECTORIZED __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define OPSMITH_VECTORIZED
#endif
