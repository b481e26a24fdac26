// The whole backward pass in one sweep on Hopper: five products, where separate passes take seven.
//
// Keys are resident. The warpgroups put the logits' gradient in a ring of GRADIENT_SLOTS in shared memory. One
// tile later they take turns to multiply it by the block's keys, 64 queries at a time, and add the
// result to f32 sums in device memory. The delay spares them from waiting for each other.
#include "attention_pipeline.cuh"

constexpr int PIECES = STREAM_ROWS / WARPGROUP_ROWS, PIECE_BYTES = BLOCK_ROWS * PANEL_ROW_BYTES;
constexpr int STAGING_BYTES = STAGED ? FRAGMENT_ROWS * WIDTH * 4 : 0;
static_assert(STREAM_ROWS % WARPGROUP_ROWS == 0 && PIECES <= WARPGROUPS);
static_assert(GRADIENT_SLOTS * PIECES * PIECE_BYTES + 4 * WARPGROUPS * STAGING_BYTES == EXCHANGE_BYTES);

// The sums of dQ are whole fragments, in the order of [group][lane].
INLINE Four* query_sums(Four* all, u32 head, int row) { return all + (head * (i64)(STREAM_TILES * STREAM_ROWS) + row) * (WIDTH / 4); }

INLINE u32 gradient_piece(u32 slot, int piece) { return shared_address(shared().exchange) + (slot * PIECES + piece) * PIECE_BYTES; }

// With STAGED the copy engine does the adding, which frees the warp sooner but takes shared memory.
INLINE void add_to_memory(Four* to, Sums& sum, int warp) {
#if STAGED
    Four* staging = (Four*)(shared().exchange + GRADIENT_SLOTS * PIECES * PIECE_BYTES + warp * STAGING_BYTES);
    if (lane_index() == 0) await_store_reads<0>();
    __syncwarp();
    UNROLL for (int g = 0; g < WIDTH / 8; g++) staging[g * WARP + lane_index()] = four_of(sum[g]);
    fence_for_async_readers();
    __syncwarp();
    if (lane_index() == 0) {
        asm volatile("cp.reduce.async.bulk.global.shared::cta.bulk_group.add.f32 [%0], [%1], %2;"
                     :: "l"(to), "r"(shared_address(staging)), "n"(STAGING_BYTES) : "memory");
        commit_stores();
    }
#else
    UNROLL for (int g = 0; g < WIDTH / 8; g++) {
        asm volatile("red.global.add.v4.f32 [%0], {%1, %2, %3, %4};"
                     :: "l"(to + g * WARP + lane_index()), "f"(sum[g][0]), "f"(sum[g][1]), "f"(sum[g][2]), "f"(sum[g][3]) : "memory");
    }
#endif
}

// Keys past the end are zeros, but a weight that overflowed would still spoil dQ.
INLINE void hide_missing_keys(Scores& dots, int warp_row) {
    each_element<STREAM_ROWS>([&](int group, int i) {
        if (warp_row + fragment_row(i) >= KV_SEQ) dots[group][i] = -INFINITY;
    });
}

struct Fused {
    Rings rings;
    Ring<GRADIENT_SLOTS> written, read;
    int warp;
    // The piece that is this warpgroup's in the next tile, if it is below PIECES.
    int my_piece = warp / 4;
    Sums key_sum, value_sum;

    INLINE void add_key_gradients(u32 keys, int warp_row, int tile_row) {
        Scores dots, gradient;
        Packed weights, packed;
        u32 stage = rings.stream.next_full(), mine = keys + warp / 4 * WARPGROUP_ROWS * PANEL_ROW_BYTES;
        wgmma_begin();
        start_operand<STREAM_ROWS>(dots, mine, stage, 0);
        wgmma_commit();
        start_operand<STREAM_ROWS>(gradient, mine, stage, 1);
        wgmma_commit();
        wgmma_wait<1>();
        pin<STREAM_ROWS>(dots);
        if (CAUSAL && PAST + tile_row < warp_row + FRAGMENT_ROWS - 1) mask_queries<STREAM_ROWS>(dots, warp_row, tile_row);
        if (KV_SEQ % BLOCK_ROWS != 0 && warp_row + FRAGMENT_ROWS > KV_SEQ) hide_missing_keys(dots, warp_row);
        weigh_columns<STREAM_ROWS>(dots, shared().lse[stage]);
        pin<STREAM_ROWS>(dots);
        // Waiting for the slot here also keeps the assembler from hoisting the next wait above the weighing.
        u32 slot = written.next_empty();
        if (OVERLAP) {
            pack_scores<STREAM_ROWS>(weights, dots);
            start_value_sum(weights, stage);
        }
        wgmma_wait<OVERLAP>();
        pin<STREAM_ROWS>(gradient);
        differentiate_columns<STREAM_ROWS>(dots, gradient, shared().row_sums[stage]);
        pack_scores<STREAM_ROWS>(packed, gradient);
        if (!OVERLAP) {
            pack_scores<STREAM_ROWS>(weights, dots);
            start_value_sum(weights, stage);
        }
        UNROLL for (int k = 0; k < STREAM_ROWS / 16; k++) {
            store_in_panel(gradient_piece(slot, k / 4) + warp * FRAGMENT_ROWS * PANEL_ROW_BYTES, k % 4, packed[k]);
        }
        pin<WIDTH>(key_sum);
        wgmma_begin();
        start_weighted_rows<WIDTH, STREAM_ROWS>(key_sum, packed, streamed_tile(stage, 0));
        wgmma_commit();
        fence_for_async_readers();
        __syncwarp();
        if (lane_index() == 0) barrier_arrive(written.full(slot));
        wgmma_wait<0>();
        pin<WIDTH>(key_sum), pin<WIDTH>(value_sum);
        rings.stream.release(stage);
    }

    INLINE void start_value_sum(Packed& weights, u32 stage) {
        pin<WIDTH>(value_sum);
        wgmma_begin();
        start_weighted_rows<WIDTH, STREAM_ROWS>(value_sum, weights, streamed_tile(stage, 1));
        wgmma_commit();
    }

    // Takes this warpgroup's piece, if it has one, of the oldest tile in the ring.
    INLINE void add_query_gradient(u32 keys, Four* tile_sums) {
        int piece = my_piece;
        my_piece = (my_piece + WARPGROUPS - PIECES) % WARPGROUPS;
        if (PIECES < WARPGROUPS && piece >= PIECES) {
            read.advance();
            return;
        }
        Sums sum;
        u32 slot = read.next_full();
        wgmma_begin();
        start_turned<WIDTH, BLOCK_ROWS>(sum, gradient_piece(slot, piece), keys);
        wgmma_commit();
        wgmma_wait<0>();
        pin<WIDTH>(sum);
        read.release(slot);
        add_to_memory(tile_sums + (piece * WARPGROUP_ROWS + warp % 4 * FRAGMENT_ROWS) * (WIDTH / 4), sum, warp);
    }
};

KERNEL __launch_bounds__(THREADS, BLOCKS_PER_SM)
all_gradients(MAP k, MAP v, MAP q, MAP d_o, const float* lse, const float* row_sums, Four* d_q_sums, void* d_k, void* d_v) {
    Ring<GRADIENT_SLOTS> gradients{shared_address(shared().more_barriers)};
    if (threadIdx.x == 0) gradients.init(4 * WARPGROUPS, 4 * PIECES);
    run_pipeline({{&k, &v}, {&q, &d_o}, lse, row_sums}, [&](Rings rings, int warp) {
        Fused my{rings, gradients, gradients, warp};
        each_resident_tile([&](Work work) {
            int warp_row = work.row + warp * FRAGMENT_ROWS;
            clear<WIDTH>(my.key_sum), clear<WIDTH>(my.value_sum);
            u32 slot = my.rings.resident.next_full(), keys = resident_tile(slot);
            Four* waiting = nullptr;
            ROLLED for (int sweep = 0; sweep < SWEEPS; sweep++) {
                ROLLED for (int left = work.tiles(); left > 0; left--) {
                    my.add_key_gradients(keys, warp_row, work.streamed_row(left));
                    if (waiting) my.add_query_gradient(keys, waiting);
                    waiting = query_sums(d_q_sums, work.streamed_head(sweep), work.streamed_row(left));
                }
            }
            my.add_query_gradient(keys, waiting);
            my.rings.resident.release(slot);
            scale_rows<WIDTH>(my.key_sum, {SCALE, SCALE});
            store_key_sums(d_k, work, my.key_sum, warp_row);
            store_key_sums(d_v, work, my.value_sum, warp_row);
        });
        if (STAGED && lane_index() == 0) await_store_reads<0>();
    });
}

// In the two kernels below, a warp takes one fragment of the sums. They go against the
// order of the sweep, so that each starts with what the one before left in the cache.
template <class Visit> INLINE void with_fragment(Four* all, Visit visit) {
    constexpr u32 PER_HEAD = STREAM_TILES * STREAM_ROWS / FRAGMENT_ROWS;
    u32 fragment = (gridDim.x - 1 - blockIdx.x) * 4 + warp_index(), head = fragment / PER_HEAD, row = fragment % PER_HEAD * FRAGMENT_ROWS;
    visit(query_sums(all, head, row) + lane_index(), head, (int)row);
}

KERNEL clear_query_sums(Four* d_q_sums) {
    with_fragment(d_q_sums, [](Four* sums, u32, int) {
        UNROLL for (int g = 0; g < WIDTH / 8; g++) sums[g * WARP] = {};
    });
}

KERNEL round_query_sums(Four* d_q_sums, Element* d_q) {
    with_fragment(d_q_sums, [&](Four* sums, u32 head, int row) {
        Sums sum = {};
        UNROLL for (int g = 0; g < WIDTH / 8; g++) add_four(sum[g], sums[g * WARP]);
        scale_rows<WIDTH>(sum, {SCALE, SCALE});
        store_fragment<WIDTH, true>(d_q + query_offset(head, row), Q_ROW_STRIDE, sum, SEQ - row, DIM);
    });
}
