// The model, which the host defines: HIDDEN, INTERMEDIATE, HEADS, KV_HEADS, HEAD_DIM,
// CONTEXT, SCALE and EPSILON. Then the block formats, as ggml lays them out.
#pragma once
#include "common.cuh"

constexpr int GROUP = HEADS / KV_HEADS, POSITIONS = CONTEXT + 1;
constexpr int KEYS_AT = HEADS * HEAD_DIM, VALUES_AT = KEYS_AT + KV_HEADS * HEAD_DIM;

// Values that share a scale, in every format.
constexpr int RUN = 32;

struct BlockQ40 { half scale; u8 quants[16]; };
struct BlockQ80 { half scale; signed char quants[32]; };
struct BlockQ4K { half scale, min_scale; u8 packed[12], quants[128]; };

INLINE i64 cache_offset(int kv_head, int position) { return (kv_head * (i64)POSITIONS + position) * HEAD_DIM; }

INLINE float norm_factor(float sum_of_squares) { return rsqrtf(sum_of_squares / HIDDEN + (float)EPSILON); }

INLINE float geglu(float gate, float up) {
    constexpr float ROOT_2_OVER_PI = 0.7978845608f;
    return 0.5f * gate * (1 + tanhf(ROOT_2_OVER_PI * (gate + 0.044715f * gate * gate * gate))) * up;
}

// What takes a run whose largest size is given to the range of Q8_0.
INLINE float quantizing_factor(float largest) { return largest > 0 ? __fdividef(127, largest) : 0; }
