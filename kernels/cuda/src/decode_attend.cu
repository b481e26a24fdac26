// Attention for one token, in launches of its own.
#include "decode_attend.cuh"

KERNEL __launch_bounds__(WARPS * WARP) attend(float* y, Partial* partials, float* keys, float* values, const float* qkv) {
    int head = blockIdx.x, own = head / GROUP * HEAD_DIM;
    let_next_start();
    await_previous();
    __shared__ Partial of_warp[WARPS];
    attend_range<WARPS, 2>(of_warp, head, blockIdx.y, {qkv + head * HEAD_DIM, qkv + KEYS_AT + own, qkv + VALUES_AT + own}, keys, values, [] {});
    __syncthreads();
    merge<WARPS>(of_warp, blockDim.x, [&](int d, float merged, float merged_peak, float merged_total) {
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
    merge<SPLITS>(partials + blockIdx.x * SPLITS, blockDim.x, [&](int d, float out, float, float total) { y[blockIdx.x * HEAD_DIM + d] = out / total; });
}
