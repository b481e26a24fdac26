// The skeleton of the Hopper attention kernels. Blocks are persistent. In each, one
// warp feeds the rings, and WARPGROUPS work on 64 resident rows each while the
// other side streams past, STREAM_ROWS at a time and starting at the diagonal.
//
// The host also defines STAGES, RESIDENT_STAGES, RESIDENT_OPERANDS, KEYS_RESIDENT, CONSUMER_REGISTERS,
// PRODUCER_REGISTERS, FOLD, VALUE_RING (V has barriers of its own) and SPLITS. That many blocks
// share a resident tile's work: ranges of keys in the forward pass, and a group's heads where keys are resident.
#pragma once
#include "ring.cuh"
#include "softmax.cuh"
#include "wgmma.cuh"

constexpr int THREADS = (WARPGROUPS + 1) * WARPGROUP;
constexpr int PANELS = ceil_div(DIM, PANEL_COLUMNS), WIDTH = ceil_div(DIM, 16) * 16;
constexpr int BLOCK_ROWS = WARPGROUPS * WARPGROUP_ROWS;
constexpr int RESIDENT_LENGTH = KEYS_RESIDENT ? KV_SEQ : SEQ, STREAM_LENGTH = KEYS_RESIDENT ? SEQ : KV_SEQ;
constexpr int RESIDENT_TILES = ceil_div(RESIDENT_LENGTH, BLOCK_ROWS), STREAM_TILES = ceil_div(STREAM_LENGTH, STREAM_ROWS);
constexpr int RESIDENT_HEADS = KEYS_RESIDENT ? KV_HEADS : HEADS, STREAM_HEADS = KEYS_RESIDENT ? HEADS : KV_HEADS;
// How many streamed heads meet one resident head in a split.
constexpr int SWEEPS = KEYS_RESIDENT ? GROUP / SPLITS : 1;
// Every range of keys but the last has this many tiles, all of which every query sees.
constexpr int SPLIT_TILES = SPLITS == 1 ? 0 : SPLIT_KEYS / STREAM_ROWS;

constexpr int RESIDENT_BYTES = BLOCK_ROWS * PANELS * PANEL_ROW_BYTES, STREAM_BYTES = STREAM_ROWS * PANELS * PANEL_ROW_BYTES;

struct Shared {
    u8 resident[RESIDENT_STAGES][RESIDENT_OPERANDS][RESIDENT_BYTES];
    u8 streamed[STAGES][2][STREAM_BYTES];
#if EXCHANGE_BYTES
    // A kernel's own tiles.
    u8 exchange[EXCHANGE_BYTES];
#endif
#if KEYS_RESIDENT
    float lse[STAGES][STREAM_ROWS], row_sums[STAGES][STREAM_ROWS];
#endif
    u8 resident_barriers[Ring<RESIDENT_STAGES>::BARRIER_BYTES], stream_barriers[Ring<STAGES>::BARRIER_BYTES];
    u8 more_barriers[Ring<8>::BARRIER_BYTES];
};
static_assert(sizeof(Shared) <= SHARED_BYTES, "the host gives too little shared memory");

INLINE Shared& shared() {
    extern __shared__ __align__(1024) u8 bytes[];
    return *(Shared*)bytes;
}

INLINE u32 streamed_tile(u32 stage, int operand) { return shared_address(shared().streamed) + (stage * 2 + operand) * STREAM_BYTES; }
INLINE u32 resident_tile(u32 stage) { return shared_address(shared().resident) + stage * RESIDENT_OPERANDS * RESIDENT_BYTES; }

struct Rings {
    Ring<RESIDENT_STAGES> resident{shared_address(shared().resident_barriers)};
    Ring<STAGES, KEYS_RESIDENT> stream{shared_address(shared().stream_barriers)};
    Ring<STAGES> values{shared_address(shared().more_barriers)};
};

struct Sources {
    const TensorMap* resident[RESIDENT_OPERANDS];
    const TensorMap* streamed[2];
    const float *lse, *row_sums;
};

// A resident tile, and the split of the streamed side that it meets.
struct Work {
    u32 head;
    int row, split;

    INLINE u32 streamed_head(int sweep) const { return KEYS_RESIDENT ? head * GROUP + split * SWEEPS + sweep : head / GROUP; }

    // How many streamed tiles meet these of its rows.
    INLINE int tiles_met(int first_row, int rows) const {
        if (KEYS_RESIDENT) return STREAM_TILES - (CAUSAL ? min((u32)max(first_row - PAST, 0), SEQ - 1u) / STREAM_ROWS : 0);
        if (split < SPLITS - 1) return SPLIT_TILES;
        return (CAUSAL ? min((u32)(PAST + first_row + rows - 1), KV_SEQ - 1u) / STREAM_ROWS + 1 : STREAM_TILES) - split * SPLIT_TILES;
    }

    INLINE int tiles() const { return tiles_met(row, BLOCK_ROWS); }

    // The first row of the streamed tile that is taken when so many are left.
    INLINE int streamed_row(int left) const { return (KEYS_RESIDENT ? STREAM_TILES - left : split * SPLIT_TILES + left - 1) * STREAM_ROWS; }
};

// Calls visit(work) for each resident tile of this block. FOLD deals tiles
// out in pairs from both ends, which under a causal mask all cost the same.
template <class Visit> INLINE void each_resident_tile(Visit visit) {
    constexpr u32 PER_HEAD = FOLD ? ceil_div(RESIDENT_TILES, 2) : RESIDENT_TILES, PER_SPLIT = BATCH * RESIDENT_HEADS * PER_HEAD;
    ROLLED for (u32 unit = blockIdx.x; unit < SPLITS * PER_SPLIT; unit += gridDim.x) {
        int rank = unit % PER_HEAD, mirrored = RESIDENT_TILES - 1 - rank, split = SPLITS == 1 ? 0 : unit / PER_SPLIT;
        ROLLED for (int second = 0; second < (FOLD && rank != mirrored ? 2 : 1); second++) {
            visit(Work{(unit - split * PER_SPLIT) / PER_HEAD, (second == KEYS_RESIDENT ? mirrored : rank) * BLOCK_ROWS, split});
        }
    }
}

template <int ROWS, int HEAD_COUNT, int OPERANDS>
INLINE void copy_tiles(u32 to, const TensorMap* const* maps, u32 head, int row, u32 barrier) {
    if (lane_index() != 0) return;
    barrier_arrive_expecting(barrier, OPERANDS * ROWS * PANELS * PANEL_ROW_BYTES);
    UNROLL for (int i = 0; i < OPERANDS * PANELS; i++) {
        copy_box(to + i * ROWS * PANEL_ROW_BYTES, *maps[i / PANELS], i % PANELS * PANEL_COLUMNS, row,
                 head % HEAD_COUNT, head / HEAD_COUNT, barrier);
    }
}

INLINE void produce(Rings rings, const Sources& sources) {
    each_resident_tile([&](Work work) {
        u32 slot = rings.resident.next_empty();
        copy_tiles<BLOCK_ROWS, RESIDENT_HEADS, RESIDENT_OPERANDS>(resident_tile(slot), sources.resident, work.head, work.row, rings.resident.full(slot));
        ROLLED for (int sweep = 0; sweep < SWEEPS; sweep++) {
            u32 other = work.streamed_head(sweep);
            ROLLED for (int left = work.tiles(); left > 0; left--) {
                u32 stage = rings.stream.next_empty();
                int row = work.streamed_row(left);
                copy_tiles<STREAM_ROWS, STREAM_HEADS, 2 - VALUE_RING>(streamed_tile(stage, 0), sources.streamed, other, row, rings.stream.full(stage));
                if (VALUE_RING) {
                    rings.values.next_empty();
                    copy_tiles<STREAM_ROWS, STREAM_HEADS, 1>(streamed_tile(stage, 1), sources.streamed + 1, other, row, rings.values.full(stage));
                }
#if KEYS_RESIDENT
                i64 at = statistic_offset(other, row);
                ROLLED for (int i = lane_index(); i < STREAM_ROWS; i += WARP) {
                    load_float(&shared().lse[stage][i], sources.lse + at, i, SEQ - row);
                    load_float(&shared().row_sums[stage][i], sources.row_sums + at, i, SEQ - row);
                }
                barrier_arrive_after_loads(rings.stream.full(stage));
#endif
            }
        }
    });
    if (KEYS_RESIDENT) asm volatile("cp.async.wait_all;" ::: "memory");
}

// Calls consume(rings, warp) in the warps that multiply. Thread 0 may have set up more barriers before.
template <class Consume> INLINE void run_pipeline(const Sources& sources, Consume consume) {
    Rings rings;
    if (threadIdx.x == 0) {
        rings.resident.init(1, 4 * WARPGROUPS);
        rings.stream.init(KEYS_RESIDENT ? 1 + WARP : 1, 4 * WARPGROUPS);
        if (VALUE_RING) rings.values.init(1, 4 * WARPGROUPS);
        fence_for_async_readers();
    }
    __syncthreads();
    // The first warpgroup hands most of its registers to the others.
    int warp = warp_index();
    if (warp < 4) {
        asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" :: "n"(PRODUCER_REGISTERS));
        if (warp == 0) produce(rings, sources);
    } else {
        asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" :: "n"(CONSUMER_REGISTERS));
        consume(rings, warp - 4);
    }
}

using Scores = float[STREAM_ROWS / 8][4];
using Packed = u32[STREAM_ROWS / 16][4];
using Sums = float[WIDTH / 8][4];

// Starts the dot products of a resident operand with the streamed one of the same number.
template <int COLUMNS> INLINE void start_operand(Fragment dots, u32 resident, u32 stage, int operand) {
    start_dots<COLUMNS, WIDTH, BLOCK_ROWS, STREAM_ROWS>(dots, resident + operand * RESIDENT_BYTES, streamed_tile(stage, operand));
}

// Weights past COLUMNS were never formed, because the mask hides them all.
template <int COLUMNS> INLINE void pack_scores(Packed& packed, Scores& scores) {
    UNROLL for (int k = 0; k < COLUMNS / 16; k++) pack_operand(packed[k], scores + 2 * k);
    // The compiler would write a plain zero in the midst of the products, which stalls them.
    UNROLL for (int i = COLUMNS / 4; i < STREAM_ROWS / 4; i++) asm volatile("mov.b32 %0, 0;" : "=r"(packed[i / 4][i % 4]));
    pin<STREAM_ROWS>(packed);
}

INLINE int rows_from(int row) { return RESIDENT_LENGTH % BLOCK_ROWS == 0 ? FRAGMENT_ROWS : RESIDENT_LENGTH - row; }

INLINE void store_sums(Element* to, i64 row_stride, Sums& sums, int row) {
    store_fragment<WIDTH, true>(to, row_stride, sums, rows_from(row), DIM);
}

// Stores rows of dK or dV, or with SPLITS their f32 part for attention_sum_splits.cu.
INLINE void store_key_sums(void* to, Work work, Sums& sums, int row) {
    if (SPLITS == 1) return store_sums((Element*)to + key_offset(work.head, row), KV_ROW_STRIDE, sums, row);
    float* part = (float*)to + work.split * ((i64)BATCH * KV_HEADS * KV_SEQ * DIM);
    store_fragment<WIDTH, true>(part + key_offset(work.head, row), KV_ROW_STRIDE, sums, rows_from(row), DIM);
}
