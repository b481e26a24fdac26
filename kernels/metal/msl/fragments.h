// 8×8 matrices as a SIMD group holds them: each lane has two adjacent elements of one row,
// its fragment. Working on fragments keeps a softmax in registers between two products.
//
// The language leaves the layout unspecified, and thread_elements() undocumented. Both are the
// same on every Apple GPU so far, and Apple's own MLX depends on them. A GPU that differed
// would fail the check against the reference; it could not give a wrong time.
#pragma once

#include "element.h"

#if OPERAND_BYTES == 2
typedef simdgroup_half8x8 operand8x8;
#else
typedef simdgroup_float8x8 operand8x8;
#endif

INLINE uint fragment_row(uint lane) { return lane / 16 * 4 + lane / 2 % 4; }
INLINE uint fragment_column(uint lane) { return lane / 8 % 2 * 4 + lane % 2 * 2; }

// The four lanes that hold a row differ in bits 0 and 3.
INLINE float row_max(float x) {
  x = max(x, simd_shuffle_xor(x, ushort(1)));
  return max(x, simd_shuffle_xor(x, ushort(8)));
}

INLINE float row_sum(float x) {
  x += simd_shuffle_xor(x, ushort(1));
  return x + simd_shuffle_xor(x, ushort(8));
}

INLINE operand8x8 as_matrix(operand2 own) {
  operand8x8 whole;
  whole.thread_elements()[0] = own.x;
  whole.thread_elements()[1] = own.y;
  return whole;
}

// Returns the fragment of a·b + c.
INLINE float2 multiply_add(operand8x8 a, operand8x8 b, float2 c) {
  simdgroup_float8x8 sum;
  sum.thread_elements()[0] = c.x;
  sum.thread_elements()[1] = c.y;
  simdgroup_multiply_accumulate(sum, a, b, sum);
  return float2(sum.thread_elements()[0], sum.thread_elements()[1]);
}

template <uint COUNT> INLINE void clear_fragments(thread float2 *fragments) {
  UNROLL for (uint i = 0; i < COUNT; i++) fragments[i] = float2(0.0f);
}
