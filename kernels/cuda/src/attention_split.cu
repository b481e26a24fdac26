// The forward pass for few queries and many keys, where reading the keys is all the cost. The queries
// of all heads that share a KV head are the rows of one tile, so a key is read once. A block takes one
// of SPLITS ranges of keys. It has ROW_WARPS × KEY_WARPS warps, each with 16 rows and WARP_KEYS keys of a tile.
#include "mma.cuh"
#include "softmax.cuh"

constexpr int THREADS = ROW_WARPS * KEY_WARPS * WARP, ROW_PITCH = PITCH<Element, WIDTH>;
constexpr int BLOCK_ROWS = ROW_WARPS * FRAGMENT_ROWS, GROUP_ROWS = GROUP * SEQ, ROW_TILES = ceil_div(GROUP_ROWS, BLOCK_ROWS);
constexpr int TILE_KEYS = KEY_WARPS * WARP_KEYS, KEY_TILES = ceil_div(KV_SEQ, TILE_KEYS);

struct Shared { Element q[BLOCK_ROWS * ROW_PITCH], k[STAGES][TILE_KEYS * ROW_PITCH], v[STAGES][TILE_KEYS * ROW_PITCH]; };

KERNEL __launch_bounds__(THREADS) forward(const Element* q, const Element* k, const Element* v, float* outs, float* statistics) {
    Shared& shared = shared_memory<Shared>();
    u32 block_row = blockIdx.x % ROW_TILES * BLOCK_ROWS, split = blockIdx.x / ROW_TILES % SPLITS, kv_head = blockIdx.x / ROW_TILES / SPLITS;
    int first_tile = (i64)split * KEY_TILES / SPLITS, end_tile = (i64)(split + 1) * KEY_TILES / SPLITS;
    int warp = warp_index(), my_rows = warp / KEY_WARPS * FRAGMENT_ROWS, my_keys = warp % KEY_WARPS * WARP_KEYS;
    let_next_start();
    gather_tile<BLOCK_ROWS, WIDTH, THREADS, ALIGNED>(
        shared.q, q, [&](int row) { return query_offset(kv_head * GROUP + (block_row + row) / SEQ, (block_row + row) % SEQ); },
        GROUP_ROWS - block_row, DIM);

    int visible[2];
    UNROLL for (int r = 0; r < 2; r++) visible[r] = CAUSAL ? PAST + (block_row + my_rows + fragment_row(2 * r)) % SEQ + 1 : KV_SEQ;
    float out[WIDTH / 8][4] = {};
    OnlineSoftmax softmax;
    softmax.reset();
    stream<STAGES>(
        end_tile - first_tile,
        [&](int step, int stage) {
            int first = (first_tile + step) * TILE_KEYS;
            load_tile<TILE_KEYS, WIDTH, THREADS, ALIGNED>(shared.k[stage], k + key_offset(kv_head, first), KV_ROW_STRIDE, KV_SEQ - first, DIM);
            load_tile<TILE_KEYS, WIDTH, THREADS, ALIGNED>(shared.v[stage], v + key_offset(kv_head, first), KV_ROW_STRIDE, KV_SEQ - first, DIM);
        },
        [&](int step, int stage) {
            int first = (first_tile + step) * TILE_KEYS + my_keys;
            float dots[WARP_KEYS / 8][4] = {};
            add_dots<WARP_KEYS, WIDTH>(dots, shared.q + my_rows * ROW_PITCH, shared.k[stage] + my_keys * ROW_PITCH);
            if (first + WARP_KEYS > (CAUSAL ? PAST + 1 : KV_SEQ)) hide_columns<WARP_KEYS>(dots, {visible[0] - first, visible[1] - first});
            softmax.weigh<WARP_KEYS>(dots);
            scale_rows<WIDTH>(out, softmax.shrink);
            add_weighted_rows<WIDTH, WARP_KEYS, WIDTH>(out, dots, shared.v[stage] + my_keys * ROW_PITCH);
        });
    int row = block_row + my_rows;
    softmax.save_part<WIDTH, SPLITS * KEY_WARPS>(out, outs, statistics, kv_head * (i64)GROUP_ROWS + row,
                                                 split * KEY_WARPS + warp % KEY_WARPS, GROUP_ROWS - row);
}
