// Attention through whole f32 [heads, SEQ, KV_SEQ] matrices in device memory. Its dot
// products come from the routine that flash attention uses, so the logits are the same.
#include "attention_tiles.cuh"

using KeyTiles = Tiling<KV_SEQ, KV_SEQ, STREAM_ROWS>;
using QueryTiles = Tiling<SEQ, SEQ, STREAM_ROWS>;

INLINE i64 matrix_offset(u32 head, int query, int key) { return statistic_offset(head, query) * KV_SEQ + key; }

// dots = queries · keysᵀ
KERNEL __launch_bounds__(THREADS) all_dots(const Element* queries, const Element* keys, float* dots) {
    struct Shared { ResidentTile queries; StreamTile keys[STAGES]; };
    Shared& shared = shared_memory<Shared>();
    QueryShare my;
    load_queries<BLOCK_ROWS>(shared.queries, queries, my.head, my.block);
    stream<STAGES>(
        KeyTiles::COUNT,
        [&](int tile, int stage) { load_keys<STREAM_ROWS>(shared.keys[stage], keys, my.head / GROUP, KeyTiles::span(tile)); },
        [&](int tile, int stage) {
            Span span = KeyTiles::span(tile);
            float f[STREAM_ROWS / 8][4] = {};
            add_dots<STREAM_ROWS, WIDTH>(f, my.warp_rows(shared.queries), shared.keys[stage]);
            store_fragment<STREAM_ROWS, KV_SEQ % 4 == 0>(dots + matrix_offset(my.head, my.warp.first, span.first), KV_SEQ, f,
                                                      my.warp.rows(), span.rows());
        });
}

// The two kernels below take one row a block of one warp.
INLINE int keys_seen() { return CAUSAL ? PAST + blockIdx.x % SEQ + 1 : KV_SEQ; }

// Turns dot products into weights, in place.
KERNEL softmax_rows(float* matrix, float* lse) {
    float* row = matrix + blockIdx.x * (i64)KV_SEQ;
    float peak = -INFINITY, total = 0;
    for (int key = threadIdx.x; key < keys_seen(); key += WARP) peak = fmaxf(peak, row[key] * SCALE_LOG2);
    peak = max_lanes(peak);
    auto weight = [&](int key) { return fast_exp2(fmaf(row[key], SCALE_LOG2, -peak)); };
    for (int key = threadIdx.x; key < keys_seen(); key += WARP) total += weight(key);
    total = sum_lanes(total);
    for (int key = threadIdx.x; key < KV_SEQ; key += WARP) row[key] = key < keys_seen() ? weight(key) / total : 0;
    if (threadIdx.x == 0) lse[blockIdx.x] = fmaf(peak, LN_2, logf(total));
}

// Turns dot products into weights, and the weights' gradient into the logits', in place.
KERNEL differentiate_rows(float* dots, float* gradient, const float* lse, const float* row_sums) {
    for (int key = threadIdx.x; key < KV_SEQ; key += WARP) {
        i64 at = blockIdx.x * (i64)KV_SEQ + key;
        float weight = key < keys_seen() ? weight_of(dots[at], lse[blockIdx.x]) : 0;
        dots[at] = weight;
        gradient[at] = weight * (gradient[at] - row_sums[blockIdx.x]);
    }
}

// Adds a tile's rows to sum, with the weights that start at corner.
INLINE void add_tile(Fragment sum, const float* corner, int row_stride, int column_stride, int rows, int columns, const Element* tile) {
    float weights[STREAM_ROWS / 8][4];
    each_element<STREAM_ROWS>([&](int group, int i) {
        int row = fragment_row(i), column = fragment_column(group, i);
        weights[group][i] = row < rows && column < columns ? corner[row * (i64)row_stride + column * (i64)column_stride] : 0;
    });
    add_weighted_rows<SLICE, STREAM_ROWS, WIDTH>(sum, weights, tile);
}

// out = factor · matrix · keys, with a row for each query.
KERNEL __launch_bounds__(THREADS) sum_over_keys(const float* matrix, const Element* keys, float factor, Element* out) {
    auto& tiles = shared_memory<StreamTile[STAGES]>();
    QueryShare my;
    float sum[SLICE / 8][4] = {};
    stream<STAGES>(
        KeyTiles::COUNT,
        [&](int tile, int stage) { load_keys<STREAM_ROWS>(tiles[stage], keys, my.head / GROUP, KeyTiles::span(tile)); },
        [&](int tile, int stage) {
            Span span = KeyTiles::span(tile);
            add_tile(sum, matrix + matrix_offset(my.head, my.warp.first, span.first), KV_SEQ, 1, my.warp.rows(), span.rows(),
                     tiles[stage] + my.column);
        });
    scale_rows<SLICE>(sum, {factor, factor});
    my.store(out + query_offset(my.head, my.warp.first), Q_ROW_STRIDE, sum);
}

// out = factor · matrixᵀ · queries, summed over a group's heads, with a row for each key.
KERNEL __launch_bounds__(THREADS) sum_over_queries(const float* matrix, const Element* queries, float factor, Element* out) {
    auto& tiles = shared_memory<StreamTile[STAGES]>();
    KeyShare my;
    auto head_of = [&](int step) { return my.head * GROUP + step % GROUP; };
    float sum[SLICE / 8][4] = {};
    stream<STAGES>(
        QueryTiles::COUNT * GROUP,
        [&](int step, int stage) { load_queries<STREAM_ROWS>(tiles[stage], queries, head_of(step), QueryTiles::span(step / GROUP)); },
        [&](int step, int stage) {
            Span span = QueryTiles::span(step / GROUP);
            add_tile(sum, matrix + matrix_offset(head_of(step), span.first, my.warp.first), 1, KV_SEQ, my.warp.rows(), span.rows(),
                     tiles[stage] + my.column);
        });
    scale_rows<SLICE>(sum, {factor, factor});
    my.store(out + key_offset(my.head, my.warp.first), KV_ROW_STRIDE, sum);
}
