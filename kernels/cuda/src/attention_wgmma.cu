// Flash attention in 16 bits on Hopper. Each kernel is a pass for the sweep: it forms
// scores from a streamed tile, weighs them, and adds that tile's rows to its sums.
#include "attention_sweep.cuh"

#ifdef BUILD_forward
struct Forward {
    // With SPLITS above 1, these are the parts for attention_merge.cu.
    void* o;
    float* lse;
    Scores dots;
    Packed weights;
    Sums out;
    OnlineSoftmax softmax;

    INLINE void begin(u32, int) { clear<WIDTH>(out), softmax.reset(); }
    template <int N> INLINE void start_scores(u32 resident, u32 stage) { start_operand<N>(dots, resident, stage, 0); }
    template <int N> INLINE void pin_scores() { pin<N>(dots); }
    // Weights of up to 2⁸ are far inside the range of f16.
    template <int N> INLINE void weigh(u32) { softmax.weigh<N, 8>(dots); }
    template <int N> INLINE void pack() { pack_scores<N>(weights, dots); }
    INLINE void start_sums(u32 stage) { start_weighted_rows<WIDTH, STREAM_ROWS>(out, weights, streamed_tile(stage, 1)); }
    INLINE void pin_sums() { pin<WIDTH>(out); }

    INLINE void rescale_sums() {
        if (__any_sync(ALL_LANES, softmax.shrink[0] != 1 || softmax.shrink[1] != 1)) scale_rows<WIDTH>(out, softmax.shrink);
    }

    INLINE void end(Work work, int row) {
        i64 query = statistic_offset(work.head, row);
        if (SPLITS > 1) return softmax.save_part<WIDTH, SPLITS>(out, (float*)o, lse, query, work.split, rows_from(row));
        softmax.finish<WIDTH>(out, lse + query, rows_from(row));
        store_sums((Element*)o + query_offset(work.head, row), Q_ROW_STRIDE, out, row);
    }
};

KERNEL __launch_bounds__(THREADS, BLOCKS_PER_SM) forward(MAP q, MAP k, MAP v, void* o, float* lse) {
    Forward pass;
    pass.o = o, pass.lse = lse;
    run_pass(pass, {{&q}, {&k, &v}});
}
#endif

// What the backward passes form from a tile: Q·Kᵀ and, unless they make dV alone, dO·Vᵀ. Or their transposes.
template <bool DIFFERENTIATES> struct BackwardScores {
    Scores dots, gradient;

    template <int N> INLINE void start_scores(u32 resident, u32 stage) {
        start_operand<N>(dots, resident, stage, 0);
        if (DIFFERENTIATES) start_operand<N>(gradient, resident, stage, 1);
    }
    template <int N> INLINE void pin_scores() {
        pin<N>(dots);
        if (DIFFERENTIATES) pin<N>(gradient);
    }
    INLINE void rescale_sums() {}
};

#ifdef BUILD_query_gradient
struct QueryGradient : BackwardScores<true> {
    const float *lse, *row_sums;
    Element* d_q;
    Packed packed;
    Sums sum;
    QueryStatistics statistics;

    INLINE void begin(u32 head, int row) { clear<WIDTH>(sum), statistics.load(lse, row_sums, head, row); }
    template <int N> INLINE void weigh(u32) { statistics.differentiate<N>(dots, gradient); }
    template <int N> INLINE void pack() { pack_scores<N>(packed, gradient); }
    INLINE void start_sums(u32 stage) { start_weighted_rows<WIDTH, STREAM_ROWS>(sum, packed, streamed_tile(stage, 0)); }
    INLINE void pin_sums() { pin<WIDTH>(sum); }

    INLINE void end(Work work, int row) {
        scale_rows<WIDTH>(sum, {SCALE, SCALE});
        store_sums(d_q + query_offset(work.head, row), Q_ROW_STRIDE, sum, row);
    }
};

KERNEL __launch_bounds__(THREADS, BLOCKS_PER_SM)
query_gradient(MAP q, MAP d_o, MAP k, MAP v, const float* lse, const float* row_sums, Element* d_q) {
    QueryGradient pass;
    pass.lse = lse, pass.row_sums = row_sums, pass.d_q = d_q;
    run_pass(pass, {{&q, &d_o}, {&k, &v}});
}
#endif

#if KEYS_RESIDENT
// Makes dK, dV or both: the sums of a wide head do not fit in registers together.
// Queries past the end arrive as zeros, and so add nothing without being masked.
template <bool KEYS, bool VALUES> struct KeyGradients : BackwardScores<KEYS> {
    using BackwardScores<KEYS>::dots, BackwardScores<KEYS>::gradient;
    void *d_k, *d_v;
    Packed weights, packed;
    Sums key_sum, value_sum;

    INLINE void begin(u32, int) { clear<WIDTH>(key_sum), clear<WIDTH>(value_sum); }
    template <int N> INLINE void weigh(u32 stage) {
        weigh_columns<N>(dots, shared().lse[stage]);
        if (KEYS) differentiate_columns<N>(dots, gradient, shared().row_sums[stage]);
    }
    template <int N> INLINE void pack() {
        if (VALUES) pack_scores<N>(weights, dots);
        if (KEYS) pack_scores<N>(packed, gradient);
    }
    INLINE void start_sums(u32 stage) {
        if (VALUES) start_weighted_rows<WIDTH, STREAM_ROWS>(value_sum, weights, streamed_tile(stage, 1));
        if (KEYS) start_weighted_rows<WIDTH, STREAM_ROWS>(key_sum, packed, streamed_tile(stage, 0));
    }
    INLINE void pin_sums() {
        if (KEYS) pin<WIDTH>(key_sum);
        if (VALUES) pin<WIDTH>(value_sum);
    }

    INLINE void end(Work work, int row) {
        if (KEYS) scale_rows<WIDTH>(key_sum, {SCALE, SCALE});
        if (KEYS) store_key_sums(d_k, work, key_sum, row);
        if (VALUES) store_key_sums(d_v, work, value_sum, row);
    }
};
#endif

#ifdef BUILD_key_gradients
KERNEL __launch_bounds__(THREADS, BLOCKS_PER_SM)
key_gradients(MAP k, MAP v, MAP q, MAP d_o, const float* lse, const float* row_sums, void* d_k, void* d_v) {
    KeyGradients<true, true> pass;
    pass.d_k = d_k, pass.d_v = d_v;
    run_pass(pass, {{&k, &v}, {&q, &d_o}, lse, row_sums});
}
#endif

#ifdef BUILD_key_gradient
KERNEL __launch_bounds__(THREADS, BLOCKS_PER_SM)
key_gradient(MAP k, MAP v, MAP q, MAP d_o, const float* lse, const float* row_sums, void* d_k) {
    KeyGradients<true, false> pass;
    pass.d_k = d_k;
    run_pass(pass, {{&k, &v}, {&q, &d_o}, lse, row_sums});
}
#endif

#ifdef BUILD_value_gradient
KERNEL __launch_bounds__(THREADS, BLOCKS_PER_SM)
value_gradient(MAP k, MAP q, MAP d_o, const float* lse, const float* row_sums, void* d_v) {
    KeyGradients<false, true> pass;
    pass.d_v = d_v;
    run_pass(pass, {{&k}, {&q, &d_o}, lse, row_sums});
}
#endif
