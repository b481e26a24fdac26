// The steps of a layer that touch only its activations. They are short, so a norm is one threadgroup.
#include "decode.h"

constant constexpr uint THREADS = 256;
constant constexpr uint SIMD_GROUPS = THREADS / SIMD_WIDTH;

kernel void rms_norm(constant Norm &n [[buffer(0)]],
                     device float4 *y [[buffer(2)]],
                     const device float4 *x [[buffer(3)]],
                     const device float4 *weights [[buffer(4)]],
                     POSITION_PARAMETERS) {
  threadgroup float partial[SIMD_GROUPS];
  const Position at = POSITION;
  float squares = 0.0f;
  for (uint i = at.index; i < n.size / 4; i += THREADS) squares += dot(x[i], x[i]);
  const float factor = norm_factor(n, threadgroup_sum(squares, partial, SIMD_GROUPS, at));
  for (uint i = at.index; i < n.size / 4; i += THREADS) y[i] = x[i] * factor * (weights[i] + 1.0f);
}

kernel void residual_norm_q8(constant Norm &n [[buffer(0)]],
                             device float4 *sum [[buffer(2)]],
                             device BlockQ80 *quantized [[buffer(3)]],
                             const device float4 *x [[buffer(4)]],
                             const device float4 *branch [[buffer(5)]],
                             const device float4 *weights [[buffer(6)]],
                             POSITION_PARAMETERS) {
  threadgroup float partial[SIMD_GROUPS];
  const Position at = POSITION;
  float squares = 0.0f;
  for (uint i = at.index; i < n.size / 4; i += THREADS) {
    const float4 added = x[i] + branch[i];
    sum[i] = added;
    squares += dot(added, added);
  }
  const float factor = norm_factor(n, threadgroup_sum(squares, partial, SIMD_GROUPS, at));

  // Eight lanes hold a block. The size is a multiple of 256, so the lanes of a SIMD group loop together.
  for (uint i = at.index; i < n.size / 4; i += THREADS) {
    const float4 normed = sum[i] * factor * (weights[i] + 1.0f), sizes = abs(normed);
    float largest = max(max(sizes.x, sizes.y), max(sizes.z, sizes.w));
    UNROLL for (uint mask = 1; mask < 8; mask *= 2) largest = max(largest, simd_shuffle_xor(largest, ushort(mask)));
    quantized[i / 8].quants[i % 8] = char4(round(normed * q8_factor(largest)));
    if (i % 8 == 0) quantized[i / 8].scale = half(largest / 127.0f);
  }
}

kernel void residual_add(constant uint &size [[buffer(0)]],
                         device float4 *sum [[buffer(2)]],
                         const device float4 *x [[buffer(3)]],
                         const device float4 *branch [[buffer(4)]],
                         POSITION_PARAMETERS) {
  const Position at = POSITION;
  const uint i = at.group * THREADS + at.index;
  if (i < size / 4) sum[i] = x[i] + branch[i];
}

// The least that a launch can do and still show that it ran.
kernel void copy_one(device float *y [[buffer(2)]], const device float *x [[buffer(3)]], POSITION_PARAMETERS) {
  const Position at = POSITION;
  if (at.index == 0) *y = *x;
}
