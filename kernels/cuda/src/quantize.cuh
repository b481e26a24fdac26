// Rounds activations to 8 bits. Eight adjacent lanes hold a run, four values each.
#pragma once
#include "decode.cuh"

using Four = Vector<float, 4>;
constexpr int LANES_PER_RUN = RUN / 4;

struct QuantizedFour { u32 quants; float scale; };

INLINE float largest_of(Four x) { return fmaxf(fmaxf(fabsf(x.at[0]), fabsf(x.at[1])), fmaxf(fabsf(x.at[2]), fabsf(x.at[3]))); }

INLINE u32 round_four(Four x, float factor) {
    // Adding 1.5 · 2²³ leaves the nearest integer in a float's low byte, and is much faster than a conversion.
    constexpr float ROUNDER = 3 << 22;
    u32 rounded[4];
    UNROLL for (int i = 0; i < 4; i++) rounded[i] = __float_as_uint(fmaf(x.at[i], factor, ROUNDER));
    return __byte_perm(__byte_perm(rounded[0], rounded[1], 0x40), __byte_perm(rounded[2], rounded[3], 0x40), 0x5410);
}

INLINE QuantizedFour quantize(Four x) {
    float largest = max_lanes<LANES_PER_RUN>(largest_of(x));
    return {round_four(x, quantizing_factor(largest)), largest * (1.0f / 127)};
}

INLINE QuantizedFour load_four(const BlockQ80* x, int i) {
    const BlockQ80& block = x[i / LANES_PER_RUN];
    const u16* pairs = (const u16*)block.quants + i % LANES_PER_RUN * 2;
    return {pairs[0] | (u32)pairs[1] << 16, widen(block.scale)};
}

INLINE int dot4(u32 unsigned_bytes, u32 signed_bytes, int sum) {
    asm("dp4a.u32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(unsigned_bytes), "r"(signed_bytes));
    return sum;
}

constexpr u32 LOW_NIBBLES = 0x0f0f0f0f;
