// Rounds activations to 8 bits. Eight adjacent lanes hold a run, four values each.
#pragma once
#include "decode.cuh"

using Four = Vector<float, 4>;
constexpr int LANES_PER_RUN = RUN / 4;

struct QuantizedFour { u32 quants; float scale; };

INLINE QuantizedFour quantize(Four x) {
    float largest = fmaxf(fmaxf(fabsf(x.at[0]), fabsf(x.at[1])), fmaxf(fabsf(x.at[2]), fabsf(x.at[3])));
    largest = max_lanes<LANES_PER_RUN>(largest);
    float factor = quantizing_factor(largest);
    u32 quants = 0;
    UNROLL for (int i = 0; i < 4; i++) quants |= (__float2int_rn(x.at[i] * factor) & 0xff) << 8 * i;
    return {quants, largest * (1.0f / 127)};
}
