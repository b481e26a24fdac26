// Flash attention, forward and backward, for any shape and type.
#include "attention_tiles.cuh"

using KeyTiles = Tiling<KV_SEQ, KV_CHUNK, STREAM_ROWS>;
using QueryTiles = Tiling<SEQ, Q_CHUNK, STREAM_ROWS>;

// Streams the keys and values that a block's queries see, and calls use(dots, stage) with the masked Q·Kᵀ.
template <class Shared, class Use>
INLINE void each_key_tile(const QueryShare& my, Shared& shared, const Element* k, const Element* v, Use use) {
    stream<STAGES>(
        CAUSAL ? KeyTiles::holding(PAST + my.block.end - 1) + 1 : KeyTiles::COUNT,
        [&](int tile, int stage) {
            load_keys<STREAM_ROWS>(shared.k[stage], k, my.head / GROUP, KeyTiles::span(tile));
            load_keys<STREAM_ROWS>(shared.v[stage], v, my.head / GROUP, KeyTiles::span(tile));
        },
        [&](int tile, int stage) {
            Span keys = KeyTiles::span(tile);
            if (CAUSAL && keys.first >= PAST + my.warp.end) return;
            float dots[STREAM_ROWS / 8][4] = {};
            add_dots<STREAM_ROWS, WIDTH>(dots, my.warp_rows(shared.q), shared.k[stage]);
            if (keys.rows() < STREAM_ROWS || (CAUSAL && keys.end - 1 > PAST + my.warp.first)) {
                mask_keys<STREAM_ROWS>(dots, my.warp.first, keys.first, keys.end);
            }
            use(dots, stage);
        });
}

#ifdef BUILD_forward
KERNEL __launch_bounds__(THREADS, BLOCKS_PER_SM)
forward(const Element* q, const Element* k, const Element* v, Element* o, float* lse) {
    struct Shared { ResidentTile q; StreamTile k[STAGES], v[STAGES]; };
    Shared& shared = shared_memory<Shared>();
    QueryShare my;
    load_queries<BLOCK_ROWS>(shared.q, q, my.head, my.block);

    float out[SLICE / 8][4] = {};
    OnlineSoftmax softmax;
    softmax.reset();
    each_key_tile(my, shared, k, v, [&](Fragment dots, int stage) {
        softmax.weigh<STREAM_ROWS>(dots);
        scale_rows<SLICE>(out, softmax.shrink);
        add_weighted_rows<SLICE, STREAM_ROWS, WIDTH>(out, dots, shared.v[stage] + my.column);
    });
    softmax.finish<SLICE>(out, lse + statistic_offset(my.head, my.warp.first), my.column == 0 ? my.warp.rows() : 0);
    my.store(o + query_offset(my.head, my.warp.first), Q_ROW_STRIDE, out);
}
#endif

#ifdef BUILD_query_gradient
KERNEL __launch_bounds__(THREADS, BLOCKS_PER_SM)
query_gradient(const Element* q, const Element* d_o, const Element* k, const Element* v,
               const float* lse, const float* row_sums, Element* d_q) {
    struct Shared { ResidentTile q, d_o; StreamTile k[STAGES], v[STAGES]; };
    Shared& shared = shared_memory<Shared>();
    QueryShare my;
    load_queries<BLOCK_ROWS>(shared.q, q, my.head, my.block);
    load_queries<BLOCK_ROWS>(shared.d_o, d_o, my.head, my.block);
    QueryStatistics statistics;
    statistics.load(lse, row_sums, my.head, my.warp.first);

    float sum[SLICE / 8][4] = {};
    each_key_tile(my, shared, k, v, [&](Fragment dots, int stage) {
        float gradient[STREAM_ROWS / 8][4] = {};
        add_dots<STREAM_ROWS, WIDTH>(gradient, my.warp_rows(shared.d_o), shared.v[stage]);
        statistics.differentiate<STREAM_ROWS>(dots, gradient);
        add_weighted_rows<SLICE, STREAM_ROWS, WIDTH>(sum, gradient, shared.k[stage] + my.column);
    });
    scale_rows<SLICE>(sum, {SCALE, SCALE});
    my.store(d_q + query_offset(my.head, my.warp.first), Q_ROW_STRIDE, sum);
}
#endif

#ifdef BUILD_key_gradients
// Queries past a tile's end load as zeros, and so add nothing without being masked.
KERNEL __launch_bounds__(THREADS, BLOCKS_PER_SM)
key_gradients(const Element* k, const Element* v, const Element* q, const Element* d_o,
              const float* lse, const float* row_sums, Element* d_k, Element* d_v) {
    struct Shared {
        ResidentTile k, v;
        StreamTile q[STAGES], d_o[STAGES];
        float lse[STAGES][STREAM_ROWS], row_sums[STAGES][STREAM_ROWS];
    };
    Shared& shared = shared_memory<Shared>();
    KeyShare my;
    load_keys<BLOCK_ROWS>(shared.k, k, my.head, my.block);
    load_keys<BLOCK_ROWS>(shared.v, v, my.head, my.block);

    float key_sum[SLICE / 8][4] = {}, value_sum[SLICE / 8][4] = {};
    int first_tile = CAUSAL ? QueryTiles::holding(max(my.block.first - PAST, 0)) : 0;
    stream<STAGES>(
        (QueryTiles::COUNT - first_tile) * GROUP,
        [&](int step, int stage) {
            Span queries = QueryTiles::span(first_tile + step / GROUP);
            u32 head = my.head * GROUP + step % GROUP;
            load_queries<STREAM_ROWS>(shared.q[stage], q, head, queries);
            load_queries<STREAM_ROWS>(shared.d_o[stage], d_o, head, queries);
            for (int i = threadIdx.x; i < STREAM_ROWS; i += THREADS) {
                i64 at = statistic_offset(head, queries.first);
                load_float(&shared.lse[stage][i], lse + at, i, queries.rows());
                load_float(&shared.row_sums[stage][i], row_sums + at, i, queries.rows());
            }
        },
        [&](int step, int stage) {
            Span queries = QueryTiles::span(first_tile + step / GROUP);
            if (CAUSAL && PAST + queries.end <= my.warp.first) return;
            float dots[STREAM_ROWS / 8][4] = {}, gradient[STREAM_ROWS / 8][4] = {};
            add_dots<STREAM_ROWS, WIDTH, true>(dots, my.warp_rows(shared.k), shared.q[stage]);
            add_dots<STREAM_ROWS, WIDTH, true>(gradient, my.warp_rows(shared.v), shared.d_o[stage]);
            if (CAUSAL && PAST + queries.first < my.warp.end - 1) mask_queries<STREAM_ROWS>(dots, my.warp.first, queries.first);
            weigh_columns<STREAM_ROWS>(dots, shared.lse[stage]);
            differentiate_columns<STREAM_ROWS>(dots, gradient, shared.row_sums[stage]);
            add_weighted_rows<SLICE, STREAM_ROWS, WIDTH>(value_sum, dots, shared.d_o[stage] + my.column);
            add_weighted_rows<SLICE, STREAM_ROWS, WIDTH>(key_sum, gradient, shared.q[stage] + my.column);
        });
    scale_rows<SLICE>(key_sum, {SCALE, SCALE});
    my.store(d_k + key_offset(my.head, my.warp.first), KV_ROW_STRIDE, key_sum);
    my.store(d_v + key_offset(my.head, my.warp.first), KV_ROW_STRIDE, value_sum);
}
#endif
