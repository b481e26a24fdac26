// Attention for one token. A block takes one query head over one of SPLITS ranges
// of the cache, and a warp takes AT_ONCE positions at a time. Ranges are merged afterwards.
#include "decode.cuh"

using Four = Vector<float, 4>;
constexpr int THREADS = WARPS * WARP, AT_ONCE = 2;
constexpr int FOURS = HEAD_DIM / 4, ROUNDS = ceil_div(FOURS, WARP), PER_SPLIT = ceil_div(POSITIONS, SPLITS);

// Attention over some of the positions, not yet normalised. Over none, total is 0.
struct alignas(16) Partial {
    float out[HEAD_DIM];
    float peak, total;
};
static_assert(sizeof(Partial) == PARTIAL_BYTES);

// Far below any logit, and finite so that differences of it are numbers.
constexpr float NO_PEAK = -1e30f;

// Calls write(d, out, peak, total) for each column of the merged parts.
template <int PARTS, class Write> INLINE void merge(const Partial* parts, Write write) {
    for (int d = threadIdx.x; d < HEAD_DIM; d += blockDim.x) {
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

KERNEL __launch_bounds__(THREADS) attend(float* y, Partial* partials, float* keys, float* values, const float* qkv) {
    int head = blockIdx.x, kv_head = head / GROUP, warp = warp_index();
    int first = blockIdx.y * PER_SPLIT, end = min(first + PER_SPLIT, POSITIONS);
    Row query, out;
    let_next_start();
    await_previous();
    query.load(qkv + head * HEAD_DIM);
    float peak = NO_PEAK, total = 0;
    for (int start = first + warp; start < end; start += AT_ONCE * WARPS) {
        // The token's own row is read from qkv, so no block waits for the one that appends it.
        Row key[AT_ONCE], value[AT_ONCE];
        UNROLL for (int b = 0; b < AT_ONCE; b++) {
            int position = min(start + b * WARPS, end - 1);
            bool cached = position < CONTEXT;
            key[b].load(cached ? keys + cache_offset(kv_head, position) : qkv + KEYS_AT + kv_head * HEAD_DIM);
            value[b].load(cached ? values + cache_offset(kv_head, position) : qkv + VALUES_AT + kv_head * HEAD_DIM);
        }
        UNROLL for (int b = 0; b < AT_ONCE; b++) {
            int position = start + b * WARPS;
            if (position >= end) break;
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

    __shared__ Partial of_warp[WARPS];
    out.save(of_warp[warp].out);
    if (lane_index() == 0) of_warp[warp].peak = peak, of_warp[warp].total = total;
    __syncthreads();
    merge<WARPS>(of_warp, [&](int d, float merged, float merged_peak, float merged_total) {
        if (SPLITS == 1) {
            y[head * HEAD_DIM + d] = merged / merged_total;
            return;
        }
        Partial& partial = partials[head * SPLITS + blockIdx.y];
        partial.out[d] = merged;
        if (d == 0) partial.peak = merged_peak, partial.total = merged_total;
    });
}

KERNEL merge_splits(float* y, const Partial* partials) {
    let_next_start();
    await_previous();
    merge<SPLITS>(partials + blockIdx.x * SPLITS, [&](int d, float out, float, float total) { y[blockIdx.x * HEAD_DIM + d] = out / total; });
}
