// Attention for one token. A block takes one query head over one of SPLITS ranges
// of the cache, and each of its warps takes some of the positions. Ranges are merged afterwards.
#pragma once
#include "decode.cuh"

using Four = Vector<float, 4>;
constexpr int FOURS = HEAD_DIM / 4, ROUNDS = ceil_div(FOURS, WARP), PER_SPLIT = ceil_div(POSITIONS, SPLITS);

// Attention over some of the positions, not yet normalised. Over none, total is 0.
struct alignas(16) Partial {
    float out[HEAD_DIM];
    float peak, total;
};
static_assert(sizeof(Partial) == PARTIAL_BYTES);

// Far below any logit, and finite so that differences of it are numbers.
constexpr float NO_PEAK = -1e30f;

// So many threads call write(d, out, peak, total) for each column of the merged parts.
template <int PARTS, class Write> INLINE void merge(const Partial* parts, int threads, Write write) {
    for (int d = threadIdx.x; d < HEAD_DIM; d += threads) {
        float peak = NO_PEAK, total = 0, out = 0;
        UNROLL for (int p = 0; p < PARTS; p++) peak = fmaxf(peak, parts[p].peak);
        UNROLL for (int p = 0; p < PARTS; p++) {
            float weight = expf(parts[p].peak - peak);
            total += weight * parts[p].total, out += weight * parts[p].out[d];
        }
        write(d, out, peak, total);
    }
}

struct Row {
    Four at[ROUNDS] = {};

    INLINE void load(const float* from) {
        UNROLL for (int r = 0; r < ROUNDS; r++) {
            if (r * WARP + lane_index() < FOURS) at[r] = ((const Four*)from)[r * WARP + lane_index()];
        }
    }

    INLINE void save(float* to) const {
        UNROLL for (int r = 0; r < ROUNDS; r++) {
            if (r * WARP + lane_index() < FOURS) ((Four*)to)[r * WARP + lane_index()] = at[r];
        }
    }

    INLINE float& operator[](int i) { return at[i / 4].at[i % 4]; }
};

// The token's own query, key and value for one head.
struct OwnRows { const float *query, *key, *value; };

// Gives the part of one of COUNT warps, which takes AT_ONCE positions at a time, and appends the token's own key and value if they are
// among them. The token's rows are read only after await, and never from the cache, so no block waits for the one that appends them.
template <int COUNT, int AT_ONCE, class Await>
INLINE void attend_range(Partial* parts, int head, int split, OwnRows own, float* keys, float* values, Await await) {
    int kv_head = head / GROUP, warp = warp_index();
    int end = min((split + 1) * PER_SPLIT, POSITIONS), start = warp < COUNT ? split * PER_SPLIT + warp : end;
    Row query, out, key[AT_ONCE], value[AT_ONCE];
    auto load_cached = [&] {
        UNROLL for (int b = 0; b < AT_ONCE; b++) {
            int position = start + b * COUNT;
            if (position >= end) break;
            if (position < CONTEXT) key[b].load(keys + cache_offset(kv_head, position)), value[b].load(values + cache_offset(kv_head, position));
        }
    };
    load_cached();
    await();
    if (warp >= COUNT) return;
    query.load(own.query);
    float peak = NO_PEAK, total = 0;
    ROLLED for (; start < end; start += AT_ONCE * COUNT, load_cached()) {
        UNROLL for (int b = 0; b < AT_ONCE; b++) {
            int position = start + b * COUNT;
            if (position >= end) break;
            if (position == CONTEXT) key[b].load(own.key), value[b].load(own.value);
            if (position == CONTEXT && head % GROUP == 0) {
                key[b].save(keys + cache_offset(kv_head, CONTEXT));
                value[b].save(values + cache_offset(kv_head, CONTEXT));
            }
            float dot = 0;
            UNROLL for (int i = 0; i < 4 * ROUNDS; i++) dot += query[i] * key[b][i];
            float logit = sum_lanes(dot) * (float)SCALE, raised = fmaxf(peak, logit);
            float shrink = expf(peak - raised), weight = expf(logit - raised);
            peak = raised;
            total = total * shrink + weight;
            UNROLL for (int i = 0; i < 4 * ROUNDS; i++) out[i] = out[i] * shrink + weight * value[b][i];
        }
    }
    out.save(parts[warp].out);
    if (lane_index() == 0) parts[warp].peak = peak, parts[warp].total = total;
}
