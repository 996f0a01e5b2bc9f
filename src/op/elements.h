#pragma once

// Tensors as a kernel sees them: raw elements of one dtype.

#include <cstddef>
#include <span>

#include "op/dtype.h"

namespace opsmith {

/// Floating elements as floats, which hold each of them exactly.
void widen(Dtype dtype, const std::byte* elements, std::span<float> out);

/// Rounds to nearest. A value too large for the dtype becomes infinite.
void store_real(Dtype dtype, std::byte* elements, size_t index, double value);
float rounded_to(Dtype dtype, double value);
/// As store_real, for many.
void narrow(Dtype dtype, std::span<const double> values, std::byte* elements);

int64_t load_integer(Dtype dtype, const std::byte* elements, size_t index);
void store_integer(Dtype dtype, std::byte* elements, size_t index, int64_t value);

/// An element of any dtype.
double load_element(Dtype dtype, const std::byte* elements, size_t index);

}  // namespace opsmith
