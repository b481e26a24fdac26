// Rounds activations to 8 bits. Eight adjacent lanes hold a run, four values each.
#pragma once
#include "decode.cuh"

using Four = Vector<float, 4>;
constexpr int LANES_PER_RUN = RUN / 4;

struct QuantizedFour { u32 quants; float scale; };

INLINE QuantizedFour quantize(Four x) {
    float largest = fmaxf(fmaxf(fabsf(x.at[0]), fabsf(x.at[1])), fmaxf(fabsf(x.at[2]), fabsf(x.at[3])));
    largest = max_lanes<LANES_PER_RUN>(largest);
    // Adding 1.5 · 2²³ leaves the nearest integer in a float's low byte, and is much faster than a conversion.
    constexpr float ROUNDER = 3 << 22;
    float factor = quantizing_factor(largest);
    u32 rounded[4];
    UNROLL for (int i = 0; i < 4; i++) rounded[i] = __float_as_uint(fmaf(x.at[i], factor, ROUNDER));
    u32 quants = __byte_perm(__byte_perm(rounded[0], rounded[1], 0x40), __byte_perm(rounded[2], rounded[3], 0x40), 0x5410);
    return {quants, largest * (1.0f / 127)};
}
