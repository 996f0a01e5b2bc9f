#include "op/elements.h"

#include <bit>
#include <cmath>
#include <cstring>

#include "util/base/vectorized.h"

namespace opsmith {
namespace {

#ifdef __aarch64__
using NativeHalf = __fp16;  // g++ 12 has no _Float16 there
#else
using NativeHalf = _Float16;
#endif

template <class T>
T load_raw(const std::byte* elements, size_t index) {
  T value;
  std::memcpy(&value, elements + index * sizeof(T), sizeof(T));
  return value;
}

template <class T>
void store_raw(std::byte* elements, size_t index, T value) {
  std::memcpy(elements + index * sizeof(T), &value, sizeof(T));
}

/// Without branches, so that it vectorizes on processors with no instruction for it.
float from_fp16(uint32_t half) {
  const uint32_t magnitude = half & 0x7FFFU;
  const auto scaled = std::bit_cast<uint32_t>(std::bit_cast<float>(magnitude << 13U) * 0x1p112F);
  return std::bit_cast<float>(scaled | (magnitude >= 0x7C00U ? 0x7F800000U : 0U) | ((half & 0x8000U) << 16U));
}

float from_bf16(uint32_t half) { return std::bit_cast<float>(half << 16U); }

uint16_t to_bf16(float value) {
  const auto bits = std::bit_cast<uint32_t>(value);
  return std::isnan(value) ? 0x7FC0U : (bits + 0x7FFFU + ((bits >> 16U) & 1U)) >> 16U;
}

OPSMITH_VECTORIZED void widen_elements(Dtype dtype, const std::byte* elements, std::span<float> out) {
  if (dtype == Dtype::fp16) {
    for (size_t i = 0; i < out.size(); ++i) out[i] = from_fp16(load_raw<uint16_t>(elements, i));
  } else if (dtype == Dtype::bf16) {
    for (size_t i = 0; i < out.size(); ++i) out[i] = from_bf16(load_raw<uint16_t>(elements, i));
  } else if (!out.empty()) {
    std::memcpy(out.data(), elements, out.size_bytes());
  }
}

OPSMITH_VECTORIZED void narrow_elements(Dtype dtype, std::span<const double> values, std::byte* elements) {
  const auto single = [&](size_t i) { return static_cast<float>(values[i]); };
  if (dtype == Dtype::fp16) {
    for (size_t i = 0; i < values.size(); ++i) store_raw(elements, i, static_cast<NativeHalf>(single(i)));
  } else if (dtype == Dtype::bf16) {
    for (size_t i = 0; i < values.size(); ++i) store_raw(elements, i, to_bf16(single(i)));
  } else {
    for (size_t i = 0; i < values.size(); ++i) store_raw(elements, i, single(i));
  }
}

}  // namespace

void widen(Dtype dtype, const std::byte* elements, std::span<float> out) { widen_elements(dtype, elements, out); }

void narrow(Dtype dtype, std::span<const double> values, std::byte* elements) {
  narrow_elements(dtype, values, elements);
}

void store_real(Dtype dtype, std::byte* elements, size_t index, double value) {
  const auto single = static_cast<float>(value);
  if (dtype == Dtype::fp16) {
    store_raw(elements, index, static_cast<NativeHalf>(single));
  } else if (dtype == Dtype::bf16) {
    store_raw(elements, index, to_bf16(single));
  } else {
    store_raw(elements, index, single);
  }
}

float rounded_to(Dtype dtype, double value) {
  const auto single = static_cast<float>(value);
  if (dtype == Dtype::fp16) return static_cast<float>(static_cast<NativeHalf>(single));
  return dtype == Dtype::bf16 ? from_bf16(to_bf16(single)) : single;
}

int64_t load_integer(Dtype dtype, const std::byte* elements, size_t index) {
  switch (dtype) {
    case Dtype::int8: return load_raw<int8_t>(elements, index);
    case Dtype::int16: return load_raw<int16_t>(elements, index);
    case Dtype::int32: return load_raw<int32_t>(elements, index);
    case Dtype::int64: return load_raw<int64_t>(elements, index);
    default: return load_raw<uint8_t>(elements, index);
  }
}

void store_integer(Dtype dtype, std::byte* elements, size_t index, int64_t value) {
  static_assert(std::endian::native == std::endian::little);
  std::memcpy(elements + index * traits(dtype).bytes, &value, traits(dtype).bytes);
}

double load_element(Dtype dtype, const std::byte* elements, size_t index) {
  switch (dtype) {
    case Dtype::fp32: return load_raw<float>(elements, index);
    case Dtype::fp16: return from_fp16(load_raw<uint16_t>(elements, index));
    case Dtype::bf16: return from_bf16(load_raw<uint16_t>(elements, index));
    default: return static_cast<double>(load_integer(dtype, elements, index));
  }
}

}  // namespace opsmith
