#pragma once

// A stand-in for the part of Ascend C that the example and the calibration use, computed on the host. It has no pipes
// to wait for.

#include <math.h>
#include <string.h>

#include "acl/acl.h"

#define __global__
#define __aicore__
#define __vector__
#define __simd_vf__
#define __gm__
#define __ubuf__

using half = _Float16;

enum { EVENT_ID0, PIPE_V, PIPE_ALL };

namespace stand_in {

static uint32_t block = 0;
static char unified_buffer[192 << 10];
static size_t used = 0;
static bool used_cube = false;

static void* take(size_t bytes) { return unified_buffer + (used += bytes) - bytes; }

template <class Body>
void launch(uint32_t blocks, void* stream, Body body) {
  bool (*run_block)(void*, uint32_t) = [](void* args, uint32_t index) {
    block = index;
    used = 0;
    (*static_cast<Body*>(args))();
    return used_cube;
  };
  aclrtLaunchKernelWithHostArgs(reinterpret_cast<void*>(run_block), blocks, stream, nullptr, &body, sizeof body,
                                nullptr, 0);
}

}  // namespace stand_in

namespace AscendC {

enum class HardEvent { MTE2_V, V_MTE3, MTE3_MTE2 };
enum class Hardware { UB };
enum class TPosition { VECIN, VECOUT };

template <HardEvent>
void SetFlag(int) {}
template <HardEvent>
void WaitFlag(int) {}
template <int>
void PipeBarrier() {}
inline void InitSocState() {}
static int64_t GetBlockIdx() { return stand_in::block; }

template <class T>
struct GlobalTensor {
  T* at;
  void SetGlobalBuffer(T* memory) { at = memory; }
  GlobalTensor operator[](uint64_t offset) const { return {at + offset}; }
};

template <class T>
struct LocalTensor {
  T* at;
  uint64_t GetPhyAddr() const { return reinterpret_cast<uint64_t>(at); }
  LocalTensor operator[](uint32_t offset) const { return {at + offset}; }
};

template <Hardware>
struct LocalMemAllocator {
  template <class T, uint32_t count>
  LocalTensor<T> Alloc() {
    return {static_cast<T*>(stand_in::take(count * sizeof(T)))};
  }
};

template <TPosition, int>
struct TQue {
  void* memory;
  template <class T>
  LocalTensor<T> AllocTensor() {
    return {static_cast<T*>(memory)};
  }
  template <class T>
  LocalTensor<T> DeQue() {
    return AllocTensor<T>();
  }
  template <class T>
  void EnQue(LocalTensor<T>) {}
  template <class T>
  void FreeTensor(LocalTensor<T>) {}
};

struct TPipe {
  template <class Queue>
  void InitBuffer(Queue& queue, uint8_t count, uint32_t bytes) {
    queue.memory = stand_in::take(count * bytes);
  }
};

struct DataCopyExtParams {
  uint16_t blockCount;
  uint32_t blockLen, srcStride, dstStride, rsv;
};
template <class T>
struct DataCopyPadExtParams {
  bool isPad;
  uint8_t leftPadding, rightPadding;
  T paddingValue;
};

template <class T>
void DataCopyPad(LocalTensor<T> to, GlobalTensor<T> from, DataCopyExtParams extent, DataCopyPadExtParams<T>) {
  memcpy(to.at, from.at, extent.blockLen);
}
template <class T>
void DataCopyPad(GlobalTensor<T> to, LocalTensor<T> from, DataCopyExtParams extent) {
  memcpy(to.at, from.at, extent.blockLen);
}

template <class T>
void Muls(LocalTensor<T> to, LocalTensor<T> from, T factor, int32_t count) {
  for (int32_t i = 0; i < count; ++i) to.at[i] = from.at[i] * factor;
}
template <class T>
void Add(LocalTensor<T> to, LocalTensor<T> left, LocalTensor<T> right, int32_t count) {
  for (int32_t i = 0; i < count; ++i) to.at[i] = left.at[i] + right.at[i];
}

template <class T>
void Duplicate(LocalTensor<T> to, T value, int32_t count) {
  for (int32_t i = 0; i < count; ++i) to.at[i] = value;
}
template <class T>
void Axpy(LocalTensor<T> to, LocalTensor<T> from, T factor, int32_t count) {
  for (int32_t i = 0; i < count; ++i) to.at[i] += from.at[i] * factor;
}
template <class T>
void Exp(LocalTensor<T> to, LocalTensor<T> from, int32_t count) {
  for (int32_t i = 0; i < count; ++i) to.at[i] = expf(from.at[i]);
}

struct MmadParams {
  uint16_t m, n, k;
};

/// Only for matrices of one value.
static void Mmad(LocalTensor<float> c, LocalTensor<float> a, LocalTensor<float> b, MmadParams) {
  stand_in::used_cube = true;
  *c.at = *a.at * *b.at;
}

#if __NPU_ARCH__ == 3510
constexpr uint32_t GetVecLen() { return 256; }

namespace Reg {

template <class T>
struct RegTensor {
  T lanes[GetVecLen() / sizeof(T)];
};
struct MaskReg {
  uint32_t count;
};

template <class T>
MaskReg UpdateMask(uint32_t& left) {
  const uint32_t count = left < GetVecLen() / sizeof(T) ? left : GetVecLen() / sizeof(T);
  left -= count;
  return {count};
}
template <class T>
void LoadAlign(RegTensor<T>& to, T* from) {
  memcpy(to.lanes, from, sizeof to);
}
template <class T>
void StoreAlign(T* to, RegTensor<T>& from, MaskReg& mask) {
  memcpy(to, from.lanes, mask.count * sizeof(T));
}
template <class T>
void Muls(RegTensor<T>& to, RegTensor<T>& from, T factor, MaskReg& mask) {
  AscendC::Muls<T>({to.lanes}, {from.lanes}, factor, mask.count);
}
template <class T>
void Add(RegTensor<T>& to, RegTensor<T>& left, RegTensor<T>& right, MaskReg& mask) {
  AscendC::Add<T>({to.lanes}, {left.lanes}, {right.lanes}, mask.count);
}

}  // namespace Reg
#endif

}  // namespace AscendC

template <auto function, class... Arguments>
void asc_vf_call(Arguments... arguments) {
  function(arguments...);
}
