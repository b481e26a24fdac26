// The arguments and block formats of the decode kernels.
#pragma once

#include "common.h"

struct Norm {
  uint size;
  float epsilon;
};

// Weights are [outputs, inputs], with blocks along the inputs.
struct Projection {
  uint outputs, inputs;
  // For a projection that norms its input.
  float epsilon;
};

// One layer's cache is [heads / group, positions, head_dim], and the token's own key and value go last.
struct Cache {
  uint heads, group, head_dim, positions;
  // The tuned kernels cut the positions into this many spans, of this length.
  uint spans, span;
  float scale;
};

// 32 values scale·(q − 8). Byte i has element i in its low nibble and i + 16 in its high one.
struct BlockQ40 {
  half scale;
  packed_ushort4 quants[2];
};

// 32 values scale·q.
struct BlockQ80 {
  half scale;
  packed_char4 quants[8];
};

// 8 groups of 32 values. Bytes 32p to 32p + 31 have group 2p in their low nibbles and 2p + 1 in their high ones.
struct BlockQ4K {
  // Two f16 factors, then twelve bytes with a 6-bit scale and a 6-bit min for each group.
  uint4 header;
  uint4 quants[8];
};

static_assert(sizeof(BlockQ40) == 18 && sizeof(BlockQ80) == 34 && sizeof(BlockQ4K) == 144, "the blocks must be ggml's");

// The values of a Q4_K group are unit·q − offset.
struct GroupScale {
  float unit, offset;
};

INLINE GroupScale group_scale(uint4 header, uint group) {
  // The last four groups have their low bits in the third word, and their top two above those of the first four.
  const uint scales = group < 4 ? header.y : (header.w & 0x0f0f0f0fu) | (header.y >> 2 & 0x30303030u);
  const uint mins = group < 4 ? header.z : (header.w >> 4 & 0x0f0f0f0fu) | (header.z >> 2 & 0x30303030u);
  const uint bit = group % 4 * 8;
  const float2 factors = float2(as_type<half2>(header.x));
  return {factors.x * float(scales >> bit & 63u), factors.y * float(mins >> bit & 63u)};
}

// The fast tanh overflows to NaN for large arguments.
INLINE float geglu(float gate, float up) {
  constexpr float SQRT_2_OVER_PI = 0.7978845608f;
  return 0.5f * gate * (1.0f + precise::tanh(SQRT_2_OVER_PI * (gate + 0.044715f * gate * gate * gate))) * up;
}

INLINE float norm_factor(constant Norm &n, float sum_of_squares) { return rsqrt(sum_of_squares / float(n.size) + n.epsilon); }

// What takes a block's largest magnitude to 127.
INLINE float q8_factor(float largest) { return largest > 0.0f ? 127.0f / largest : 0.0f; }
