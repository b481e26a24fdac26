// Flash attention in f16 on Hopper. Each kernel is a pass for the pipeline: it
// forms scores from a streamed tile, weighs them, and adds that tile's rows to its sums.
#include "attention_pipeline.cuh"

#define MAP const __grid_constant__ TensorMap

using Scores = float[STREAM_ROWS / 8][4];
using Packed = u32[STREAM_ROWS / 16][4];
using Sums = float[WIDTH / 8][4];

// Starts the dot products of a resident operand with the streamed one of the same number.
template <int COLUMNS> INLINE void start_operand(Fragment dots, u32 resident, u32 stage, int operand) {
    constexpr int DEPTH = ceil_div(DIM, 16) * 16;
    start_dots<COLUMNS, DEPTH, BLOCK_ROWS, STREAM_ROWS>(dots, resident + operand * RESIDENT_BYTES, streamed_tile(stage, operand));
}

// Weights past COLUMNS were never formed, because the mask hides them all.
template <int COLUMNS> INLINE void pack_scores(Packed& packed, Scores& scores) {
    UNROLL for (int k = 0; k < STREAM_ROWS / 16; k++) {
        if (k < COLUMNS / 16) pack_operand(packed[k], scores + 2 * k);
        else packed[k][0] = packed[k][1] = packed[k][2] = packed[k][3] = 0;
    }
    pin<STREAM_ROWS>(packed);
}

INLINE int rows_from(int row) { return SEQ % BLOCK_ROWS == 0 ? FRAGMENT_ROWS : SEQ - row; }

INLINE void store_sums(half* to, i64 row_stride, Sums& sums, int row) {
    store_fragment<WIDTH, true>(to, row_stride, sums, rows_from(row), DIM);
}

#ifdef BUILD_forward
struct Forward {
    half* o;
    float* lse;
    Scores dots;
    Packed weights;
    Sums out;
    OnlineSoftmax softmax;

    INLINE void begin(u32, int) { clear<WIDTH>(out), softmax.reset(); }
    template <int N> INLINE void start_scores(u32 resident, u32 stage) { start_operand<N>(dots, resident, stage, 0); }
    template <int N> INLINE void pin_scores() { pin<N>(dots); }
    template <int N> INLINE void weigh(u32) { softmax.weigh<N>(dots); }
    template <int N> INLINE void pack() { pack_scores<N>(weights, dots); }
    INLINE void start_sums(u32 stage) { start_weighted_rows<WIDTH, STREAM_ROWS>(out, weights, streamed_tile(stage, 1)); }
    INLINE void pin_sums() { pin<WIDTH>(out); }
    INLINE void rescale_sums() { scale_rows<WIDTH>(out, softmax.shrink); }

    INLINE void end(u32 head, int row) {
        softmax.finish<WIDTH>(out, lse + statistic_offset(head, row), rows_from(row));
        store_sums(o + query_offset(head, row), Q_ROW_STRIDE, out, row);
    }
};

KERNEL __launch_bounds__(THREADS, BLOCKS_PER_SM) forward(MAP q, MAP k, MAP v, half* o, float* lse) {
    Forward pass;
    pass.o = o, pass.lse = lse;
    run_pipeline(pass, {{&q}, {&k, &v}});
}
#endif

// What both backward passes form from a tile: Q·Kᵀ and dO·Vᵀ, or their transposes.
struct BackwardScores {
    Scores dots, gradient;

    template <int N> INLINE void start_scores(u32 resident, u32 stage) {
        start_operand<N>(dots, resident, stage, 0);
        start_operand<N>(gradient, resident, stage, 1);
    }
    template <int N> INLINE void pin_scores() { pin<N>(dots), pin<N>(gradient); }
    INLINE void rescale_sums() {}
};

#ifdef BUILD_query_gradient
struct QueryGradient : BackwardScores {
    const float *lse, *row_sums;
    half* d_q;
    Packed packed;
    Sums sum;
    QueryStatistics statistics;

    INLINE void begin(u32 head, int row) { clear<WIDTH>(sum), statistics.load(lse, row_sums, head, row); }
    template <int N> INLINE void weigh(u32) { statistics.differentiate<N>(dots, gradient); }
    template <int N> INLINE void pack() { pack_scores<N>(packed, gradient); }
    INLINE void start_sums(u32 stage) { start_weighted_rows<WIDTH, STREAM_ROWS>(sum, packed, streamed_tile(stage, 0)); }
    INLINE void pin_sums() { pin<WIDTH>(sum); }

    INLINE void end(u32 head, int row) {
        scale_rows<WIDTH>(sum, {SCALE, SCALE});
        store_sums(d_q + query_offset(head, row), Q_ROW_STRIDE, sum, row);
    }
};

KERNEL __launch_bounds__(THREADS, BLOCKS_PER_SM)
query_gradient(MAP q, MAP d_o, MAP k, MAP v, const float* lse, const float* row_sums, half* d_q) {
    QueryGradient pass;
    pass.lse = lse, pass.row_sums = row_sums, pass.d_q = d_q;
    run_pipeline(pass, {{&q, &d_o}, {&k, &v}});
}
#endif

#ifdef BUILD_key_gradients
// Queries past the end arrive as zeros, and so add nothing without being masked.
struct KeyGradients : BackwardScores {
    half *d_k, *d_v;
    Packed weights, packed;
    Sums key_sum, value_sum;

    INLINE void begin(u32, int) { clear<WIDTH>(key_sum), clear<WIDTH>(value_sum); }
    template <int N> INLINE void weigh(u32 stage) {
        differentiate_columns<N>(dots, gradient, shared().lse[stage], shared().row_sums[stage]);
    }
    template <int N> INLINE void pack() { pack_scores<N>(weights, dots), pack_scores<N>(packed, gradient); }
    INLINE void start_sums(u32 stage) {
        start_weighted_rows<WIDTH, STREAM_ROWS>(value_sum, weights, streamed_tile(stage, 1));
        start_weighted_rows<WIDTH, STREAM_ROWS>(key_sum, packed, streamed_tile(stage, 0));
    }
    INLINE void pin_sums() { pin<WIDTH>(key_sum), pin<WIDTH>(value_sum); }

    INLINE void end(u32 head, int row) {
        scale_rows<WIDTH>(key_sum, {SCALE, SCALE});
        store_sums(d_k + key_offset(head, row), KV_ROW_STRIDE, key_sum, row);
        store_sums(d_v + key_offset(head, row), KV_ROW_STRIDE, value_sum, row);
    }
};

KERNEL __launch_bounds__(THREADS, BLOCKS_PER_SM)
key_gradients(MAP k, MAP v, MAP q, MAP d_o, const float* lse, const float* row_sums, half* d_k, half* d_v) {
    KeyGradients pass;
    pass.d_k = d_k, pass.d_v = d_v;
    run_pipeline(pass, {{&k, &v}, {&q, &d_o}, lse, row_sums});
}
#endif
