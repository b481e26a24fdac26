// The forward pass for few queries and many keys, where reading the keys is all the cost. The queries
// of all heads that share a KV head are the rows of one tile, so a key is read once. A block takes one
// of SPLITS ranges of keys. It has ROW_WARPS × KEY_WARPS warps, each with 16 rows and WARP_KEYS keys of a tile.
// With COPY_ENGINE one more warp asks for the keys, so that none stops asking while it multiplies.
// With JOINS all blocks run at once, and mail their parts to each other.
#include "attention_merge.cuh"
#include "mma.cuh"
#include "ring.cuh"
#include "softmax.cuh"

constexpr int WARPS = ROW_WARPS * KEY_WARPS, THREADS = WARPS * WARP, ROW_PITCH = PITCH<Element, WIDTH>;
constexpr int BLOCK_ROWS = ROW_WARPS * FRAGMENT_ROWS, GROUP_ROWS = GROUP * SEQ, ROW_TILES = ceil_div(GROUP_ROWS, BLOCK_ROWS);
constexpr int TILE_KEYS = KEY_WARPS * WARP_KEYS, KEY_TILES = ceil_div(KV_SEQ, TILE_KEYS);

struct Shared {
    Element q[BLOCK_ROWS * ROW_PITCH], k[STAGES][TILE_KEYS * ROW_PITCH], v[STAGES][TILE_KEYS * ROW_PITCH];
    u8 barriers[Ring<STAGES>::BARRIER_BYTES];
};

#if COPY_ENGINE
#define OPERAND MAP
#else
#define OPERAND const Element*
#endif

KERNEL __launch_bounds__(THREADS + COPY_ENGINE * WARP)
forward(const Element* q, OPERAND k, OPERAND v, float* outs, float* statistics, Element* o, float* lse, u32* last_launch) {
    Shared& shared = shared_memory<Shared>();
    u32 block_row = blockIdx.x % ROW_TILES * BLOCK_ROWS, split = blockIdx.x / ROW_TILES % SPLITS, kv_head = blockIdx.x / ROW_TILES / SPLITS;
    int first_tile = (i64)split * KEY_TILES / SPLITS, end_tile = (i64)(split + 1) * KEY_TILES / SPLITS;
    int warp = warp_index(), my_rows = warp / KEY_WARPS * FRAGMENT_ROWS, my_keys = warp % KEY_WARPS * WARP_KEYS;
    let_next_start();
#if JOINS
    u32 stamp = last_launch[blockIdx.x] + 1;
#endif
    if (warp < WARPS) {
        gather_tile<BLOCK_ROWS, WIDTH, THREADS, ALIGNED>(
            shared.q, q, [&](int row) { return query_offset(kv_head * GROUP + (block_row + row) / SEQ, (block_row + row) % SEQ); },
            GROUP_ROWS - block_row, DIM);
    }

    int visible[2];
    UNROLL for (int r = 0; r < 2; r++) visible[r] = CAUSAL ? PAST + (block_row + my_rows + fragment_row(2 * r)) % SEQ + 1 : KV_SEQ;
    float out[WIDTH / 8][4] = {};
    OnlineSoftmax softmax;
    softmax.reset();
    auto attend = [&](int step, int stage) {
        int first = (first_tile + step) * TILE_KEYS + my_keys;
        float dots[WARP_KEYS / 8][4] = {};
        add_dots<WARP_KEYS, WIDTH>(dots, shared.q + my_rows * ROW_PITCH, shared.k[stage] + my_keys * ROW_PITCH);
        if (first + WARP_KEYS > (CAUSAL ? PAST + 1 : KV_SEQ)) hide_columns<WARP_KEYS>(dots, {visible[0] - first, visible[1] - first});
        softmax.weigh<WARP_KEYS>(dots);
        scale_rows<WIDTH>(out, softmax.shrink);
        add_weighted_rows<WIDTH, WARP_KEYS, WIDTH>(out, dots, shared.v[stage] + my_keys * ROW_PITCH);
    };
#if COPY_ENGINE
    Ring<STAGES, true> ring{shared_address(shared.barriers)};
    if (threadIdx.x == THREADS) {
        prefetch_map(k), prefetch_map(v);
        ring.init(1, WARPS);
        fence_for_async_readers();
    }
    __syncthreads();
    if (warp == WARPS) {
        if (!elect_lane()) return;
        ROLLED for (int tile = first_tile; tile < end_tile; tile++) {
            u32 stage = ring.next_empty(), full = ring.full(stage);
            barrier_arrive_expecting(full, sizeof(shared.k[0]) + sizeof(shared.v[0]));
            UNROLL for (int key = 0; key < TILE_KEYS; key += WARP_KEYS) {
                copy_box(shared_address(shared.k[stage] + key * ROW_PITCH), k, 0, tile * TILE_KEYS + key, kv_head % KV_HEADS, kv_head / KV_HEADS, full);
                copy_box(shared_address(shared.v[stage] + key * ROW_PITCH), v, 0, tile * TILE_KEYS + key, kv_head % KV_HEADS, kv_head / KV_HEADS, full);
            }
        }
        return;
    }
    asm volatile("cp.async.wait_all;\nbar.sync 1, %0;" :: "n"(THREADS) : "memory");
    ROLLED for (int step = 0; step < end_tile - first_tile; step++) {
        u32 stage = ring.next_full();
        attend(step, stage);
        ring.release_after_loads(stage);
    }
#else
    stream<STAGES>(
        end_tile - first_tile,
        [&](int step, int stage) {
            int first = (first_tile + step) * TILE_KEYS;
            load_tile<TILE_KEYS, WIDTH, THREADS, ALIGNED>(shared.k[stage], k + key_offset(kv_head, first), KV_ROW_STRIDE, KV_SEQ - first, DIM);
            load_tile<TILE_KEYS, WIDTH, THREADS, ALIGNED>(shared.v[stage], v + key_offset(kv_head, first), KV_ROW_STRIDE, KV_SEQ - first, DIM);
        },
        attend);
#endif
    int row = block_row + my_rows, part = split * KEY_WARPS + warp % KEY_WARPS;
    i64 first_query = kv_head * (i64)GROUP_ROWS;
#if JOINS
    UNROLL for (int r = 0; r < 2; r++) {
        float total = sum_lanes<LANES_PER_ROW>(softmax.total[r]);
        if (row + fragment_row(2 * r) >= GROUP_ROWS) continue;
        i64 at = (first_query + row + fragment_row(2 * r)) * PARTS + part;
        if (fragment_column(0, 0) == 0) send_pair(statistics + 2 * at, softmax.peak[r], total, stamp);
        UNROLL for (int group = 0; group < WIDTH / 8; group++) {
            int column = fragment_column(group, 0);
            if (column < DIM) send_pair(outs + at * DIM + column, stamped(out[group][2 * r], stamp), out[group][2 * r + 1], stamp);
        }
    }
    __syncwarp();
    i64 end = (first_query + min(block_row + BLOCK_ROWS, GROUP_ROWS)) * PIECES;
    ROLLED for (i64 piece = (first_query + block_row) * PIECES + (split * WARPS + warp) * WARP_PIECES; piece < end; piece += SPLITS * WARPS * WARP_PIECES) {
        merge_pieces<true>(piece, end, (const Piece*)outs, (const Statistics*)statistics, o, lse, stamp);
    }
    // The others have read the old count once they are here.
    asm volatile("bar.sync 1, %0;" :: "n"(THREADS) : "memory");
    if (threadIdx.x == 0) last_launch[blockIdx.x] = stamp;
#else
    softmax.save_part<WIDTH, PARTS>(out, outs, statistics, first_query + row, part, GROUP_ROWS - row);
#endif
}
