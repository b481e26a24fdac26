// The most that the FMA units and the memory can do.
#include "common.cuh"

KERNEL __launch_bounds__(THREADS) peak_flops(const float* x, float* y, int steps, float factor, float addend) {
    i64 first = blockIdx.x * (i64)(THREADS * CHAINS) + threadIdx.x;
    float chain[CHAINS];
    UNROLL for (int i = 0; i < CHAINS; i++) chain[i] = x[first + i * THREADS];
    _Pragma("unroll 32") for (int step = 0; step < steps; step++) {
        UNROLL for (int i = 0; i < CHAINS; i++) chain[i] = fmaf(chain[i], factor, addend);
    }
    UNROLL for (int i = 0; i < CHAINS; i++) y[first + i * THREADS] = chain[i];
}

// A block sums one row.
KERNEL __launch_bounds__(THREADS) read_bandwidth(const float* x, float* sums) {
    const float* row = x + blockIdx.x * (i64)ROW_LENGTH + threadIdx.x * 4;
    float sum = 0;
    UNROLL for (int i = 0; i < ROW_LENGTH; i += THREADS * 4) {
        auto v = load_once<4>(row + i);
        sum += (v.at[0] + v.at[1]) + (v.at[2] + v.at[3]);
    }
    sum = sum_block<THREADS>(sum);
    if (threadIdx.x == 0) sums[blockIdx.x] = sum;
}
