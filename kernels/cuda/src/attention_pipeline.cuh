// The skeleton of the three Hopper attention kernels. Blocks are persistent. In each,
// one warp feeds two rings, and WARPGROUPS work on 64 resident rows each while the
// other side streams past, STREAM_ROWS at a time and starting at the diagonal.
//
// A pass (see attention_wgmma.cu) supplies the arithmetic. The host also defines STAGES, RESIDENT_STAGES,
// RESIDENT_OPERANDS, KEYS_RESIDENT, CONSUMER_REGISTERS, PRODUCER_REGISTERS, FOLD and OVERLAP.
#pragma once
#include "ring.cuh"
#include "softmax.cuh"
#include "wgmma.cuh"

constexpr int THREADS = (WARPGROUPS + 1) * WARPGROUP;
constexpr int PANELS = ceil_div(DIM, PANEL_COLUMNS), WIDTH = PANELS * PANEL_COLUMNS;
constexpr int BLOCK_ROWS = WARPGROUPS * WARPGROUP_ROWS;
constexpr int RESIDENT_TILES = ceil_div(SEQ, BLOCK_ROWS), STREAM_TILES = ceil_div(SEQ, STREAM_ROWS);
constexpr int RESIDENT_HEADS = KEYS_RESIDENT ? KV_HEADS : HEADS, STREAM_HEADS = KEYS_RESIDENT ? HEADS : KV_HEADS;
// How many streamed heads meet one resident head.
constexpr int SWEEPS = KEYS_RESIDENT ? GROUP : 1;

constexpr int RESIDENT_BYTES = BLOCK_ROWS * WIDTH * 2, STREAM_BYTES = STREAM_ROWS * WIDTH * 2;

struct Shared {
    u8 resident[RESIDENT_STAGES][RESIDENT_OPERANDS][RESIDENT_BYTES];
    u8 streamed[STAGES][2][STREAM_BYTES];
#if KEYS_RESIDENT
    float lse[STAGES][STREAM_ROWS], row_sums[STAGES][STREAM_ROWS];
#endif
    u8 resident_barriers[Ring<RESIDENT_STAGES>::BARRIER_BYTES], stream_barriers[Ring<STAGES>::BARRIER_BYTES];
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
};

struct Sources {
    const TensorMap* resident[RESIDENT_OPERANDS];
    const TensorMap* streamed[2];
    const float *lse, *row_sums;
};

// Calls visit(head, first row) for each resident tile of this block. FOLD deals
// tiles out in pairs from both ends, which under a causal mask all cost the same.
template <class Visit> INLINE void each_resident_tile(Visit visit) {
    constexpr u32 PER_HEAD = FOLD ? ceil_div(RESIDENT_TILES, 2) : RESIDENT_TILES;
    ROLLED for (u32 unit = blockIdx.x; unit < BATCH * RESIDENT_HEADS * PER_HEAD; unit += gridDim.x) {
        int rank = unit % PER_HEAD, mirrored = RESIDENT_TILES - 1 - rank;
        ROLLED for (int second = 0; second < (FOLD && rank != mirrored ? 2 : 1); second++) {
            visit(unit / PER_HEAD, (second == KEYS_RESIDENT ? mirrored : rank) * BLOCK_ROWS);
        }
    }
}

// How many streamed tiles meet these resident rows.
INLINE int tiles_met(u32 first_row, u32 rows) {
    if (!CAUSAL) return STREAM_TILES;
    return KEYS_RESIDENT ? STREAM_TILES - min(first_row, SEQ - 1) / STREAM_ROWS : min(first_row + rows - 1, SEQ - 1) / STREAM_ROWS + 1;
}

// The first row of the streamed tile that is taken when so many are left.
INLINE int streamed_row(int left) { return (KEYS_RESIDENT ? STREAM_TILES - left : left - 1) * STREAM_ROWS; }

template <int ROWS, int HEAD_COUNT, int OPERANDS>
INLINE void copy_tiles(u32 to, const TensorMap* const (&maps)[OPERANDS], u32 head, int row, u32 barrier) {
    if (lane_index() != 0) return;
    barrier_arrive_expecting(barrier, OPERANDS * ROWS * WIDTH * 2);
    UNROLL for (int i = 0; i < OPERANDS * PANELS; i++) {
        copy_box(to + i * ROWS * PANEL_ROW_BYTES, *maps[i / PANELS], i % PANELS * PANEL_COLUMNS, row,
                 head % HEAD_COUNT, head / HEAD_COUNT, barrier);
    }
}

INLINE void produce(Rings rings, const Sources& sources) {
    each_resident_tile([&](u32 head, int first_row) {
        u32 slot = rings.resident.next_empty();
        copy_tiles<BLOCK_ROWS, RESIDENT_HEADS>(resident_tile(slot), sources.resident, head, first_row, rings.resident.full(slot));
        ROLLED for (int sweep = 0; sweep < SWEEPS; sweep++) {
            u32 other = KEYS_RESIDENT ? head * GROUP + sweep : head / GROUP;
            ROLLED for (int left = tiles_met(first_row, BLOCK_ROWS); left > 0; left--) {
                u32 stage = rings.stream.next_empty();
                int row = streamed_row(left);
                copy_tiles<STREAM_ROWS, STREAM_HEADS>(streamed_tile(stage, 0), sources.streamed, other, row, rings.stream.full(stage));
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

// Takes the tile on the diagonal, the only one with a mask, up to its packed weights.
template <int COLUMNS, class Pass> INLINE void open_sweep(Pass& pass, u32 resident, u32 stage, int warp_row, int tile_row) {
    wgmma_begin();
    pass.template start_scores<COLUMNS>(resident, stage);
    wgmma_commit();
    wgmma_wait<0>();
    pass.template pin_scores<COLUMNS>();
    if (KEYS_RESIDENT && CAUSAL) mask_queries<COLUMNS>(pass.dots, warp_row, tile_row);
    if (!KEYS_RESIDENT && (CAUSAL || SEQ % STREAM_ROWS != 0)) mask_keys<COLUMNS>(pass.dots, warp_row, tile_row, SEQ);
    pass.template weigh<COLUMNS>(stage);
    pass.template pack<COLUMNS>();
}

template <class Pass> INLINE void start_sums(Pass& pass, u32 stage) {
    pass.pin_sums();
    wgmma_begin();
    pass.start_sums(stage);
    wgmma_commit();
}

template <class Pass> INLINE void finish_sums(Pass& pass, Rings& rings, u32 stage) {
    wgmma_wait<0>();
    pass.pin_sums();
    rings.stream.release(stage);
}

// Takes a warpgroup's rows through one streamed head. With OVERLAP, the tensor
// cores sum one tile while the warps weigh the next, at a cost in registers.
template <class Pass> INLINE void sweep(Pass& pass, Rings& rings, u32 resident, int first_row, int warp_row) {
    int left = tiles_met(first_row, WARPGROUP_ROWS);
    u32 stage = rings.stream.next_full();
    int keys_seen = min(CAUSAL ? first_row + WARPGROUP_ROWS : SEQ, SEQ) - streamed_row(left);
    if (!KEYS_RESIDENT && STREAM_ROWS > 64 && keys_seen <= 64) {
        open_sweep<64>(pass, resident, stage, warp_row, streamed_row(left));
    } else {
        open_sweep<STREAM_ROWS>(pass, resident, stage, warp_row, streamed_row(left));
    }
    ROLLED while (--left > 0) {
        if (!OVERLAP) {
            start_sums(pass, stage);
            finish_sums(pass, rings, stage);
        }
        u32 next = rings.stream.next_full();
        wgmma_begin();
        pass.template start_scores<STREAM_ROWS>(resident, next);
        wgmma_commit();
        if (OVERLAP) start_sums(pass, stage);
        wgmma_wait<OVERLAP>();
        pass.template pin_scores<STREAM_ROWS>();
        pass.template weigh<STREAM_ROWS>(next);
        pass.template pin_scores<STREAM_ROWS>();
        if (OVERLAP) {
            // The assembler would hoist the wait for the sums above the weighing, but does not move it across a loop.
            rings.stream.confirm_full(next);
            finish_sums(pass, rings, stage);
        }
        pass.rescale_sums();
        pass.template pack<STREAM_ROWS>();
        stage = next;
    }
    start_sums(pass, stage);
    finish_sums(pass, rings, stage);
}

template <class Pass> INLINE void consume(Rings rings, Pass& pass, int warp) {
    int my_rows = warp / 4 * WARPGROUP_ROWS;
    each_resident_tile([&](u32 head, int block_row) {
        int first_row = block_row + my_rows, warp_row = block_row + warp * FRAGMENT_ROWS;
        pass.begin(head, warp_row);
        u32 slot = rings.resident.next_full();
        ROLLED for (int i = 0; i < SWEEPS; i++) {
            // The first tiles may be wholly masked for these rows, and there for another warpgroup.
            int unseen = tiles_met(block_row, BLOCK_ROWS) - tiles_met(first_row, WARPGROUP_ROWS);
            ROLLED for (; unseen > 0; unseen--) rings.stream.release(rings.stream.next_full());
            sweep(pass, rings, resident_tile(slot) + my_rows * PANEL_ROW_BYTES, first_row, warp_row);
        }
        rings.resident.release(slot);
        pass.end(head, warp_row);
    });
}

template <class Pass> INLINE void run_pipeline(Pass& pass, const Sources& sources) {
    Rings rings;
    if (threadIdx.x == 0) {
        rings.resident.init(1, 4 * WARPGROUPS);
        rings.stream.init(KEYS_RESIDENT ? 1 + WARP : 1, 4 * WARPGROUPS);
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
        consume(rings, pass, warp - 4);
    }
}
