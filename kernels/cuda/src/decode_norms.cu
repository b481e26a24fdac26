// The norms, each made by one block that keeps the vector in registers.
#include "quantize.cuh"

constexpr int FOURS = HIDDEN / 4, ROUNDS = ceil_div(FOURS, THREADS);

// Calls write(i, normed) for each four values that read(i) gives. A warp is wholly inside the vector or outside it.
template <class Read, class Write> INLINE void normalize(const Four* weights, Read read, Write write) {
    Four x[ROUNDS] = {}, w[ROUNDS] = {};
    float squares = 0;
    let_next_start();
    UNROLL for (int r = 0; r < ROUNDS; r++) {
        if (r * THREADS + threadIdx.x < FOURS) w[r] = weights[r * THREADS + threadIdx.x];
    }
    await_previous();
    UNROLL for (int r = 0; r < ROUNDS; r++) {
        int i = r * THREADS + threadIdx.x;
        if (i < FOURS) x[r] = read(i);
        UNROLL for (int j = 0; j < 4; j++) squares += x[r].at[j] * x[r].at[j];
    }
    float factor = norm_factor(sum_block<THREADS>(squares));
    UNROLL for (int r = 0; r < ROUNDS; r++) {
        int i = r * THREADS + threadIdx.x;
        UNROLL for (int j = 0; j < 4; j++) x[r].at[j] *= factor * (1 + w[r].at[j]);
        if (i < FOURS) write(i, x[r]);
    }
}

KERNEL __launch_bounds__(THREADS) rms_norm(Four* y, const Four* x, const Four* weights) {
    normalize(weights, [&](int i) { return x[i]; }, [&](int i, Four normed) { y[i] = normed; });
}

KERNEL __launch_bounds__(THREADS)
residual_norm_q8(Four* sum, BlockQ80* quantized, const Four* x, const Four* branch, const Four* weights) {
    normalize(
        weights,
        [&](int i) {
            Four a = x[i], b = branch[i];
            UNROLL for (int j = 0; j < 4; j++) a.at[j] += b.at[j];
            return sum[i] = a;
        },
        [&](int i, Four normed) {
            QuantizedFour q = quantize(normed);
            BlockQ80& block = quantized[i / LANES_PER_RUN];
            if (i % LANES_PER_RUN == 0) store(&block.scale, q.scale);
            u16* pairs = (u16*)block.quants + i % LANES_PER_RUN * 2;
            pairs[0] = q.quants, pairs[1] = q.quants >> 16;
        });
}
