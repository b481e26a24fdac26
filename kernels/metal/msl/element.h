// An element is a number in device memory, and an operand the same number in a register or a tile. Sums are always f32.
// The host defines ELEMENT_BYTES and OPERAND_BYTES. They differ for bf16, which is widened as it is read: Metal 3.0 has no bfloat.
#pragma once

#include "common.h"

#if OPERAND_BYTES == 2
typedef half operand;
typedef half2 operand2;
typedef half4 operand4;
#else
typedef float operand;
typedef float2 operand2;
typedef float4 operand4;
#endif

#if ELEMENT_BYTES == OPERAND_BYTES
typedef operand element;
typedef operand2 element2;
typedef operand4 element4;
#if ELEMENT_BYTES == 2
typedef packed_half4 packed_element4;
#else
typedef packed_float4 packed_element4;
#endif

INLINE operand widen(element x) { return x; }
INLINE element narrow(float x) { return element(x); }
#else
typedef ushort element;
typedef ushort2 element2;
typedef ushort4 element4;
typedef packed_ushort4 packed_element4;

INLINE operand widen(element x) { return as_type<float>(uint(x) << 16); }

// Rounds to the nearest, and ties to even. The carry would turn some NaNs into zero.
INLINE element narrow(float x) {
  const uint bits = as_type<uint>(x);
  return ushort(isnan(x) ? 0x7fc0u : (bits + 0x7fffu + (bits >> 16 & 1u)) >> 16);
}
#endif

INLINE operand2 widen_two(element2 v) { return operand2(widen(v.x), widen(v.y)); }
INLINE operand4 widen_four(element4 v) { return operand4(widen(v.x), widen(v.y), widen(v.z), widen(v.w)); }
