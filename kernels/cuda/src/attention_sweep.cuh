// How a warpgroup takes its rows through the streamed tiles. A pass (see attention_wgmma.cu)
// supplies the arithmetic. The host defines OVERLAP and TAKE_TURNS.
#pragma once
#include "attention_pipeline.cuh"

// With TAKE_TURNS, warpgroups start their products in a fixed order, so that one multiplies while the others weigh.
struct Turns {
    int mine;

    INLINE explicit Turns(int warpgroup) : mine(warpgroup) {
        if (mine == WARPGROUPS - 1) pass();
    }
    INLINE void await() const {
        if (TAKE_TURNS) asm volatile("bar.sync %0, %1;" :: "r"(1 + mine), "n"(2 * WARPGROUP) : "memory");
    }
    INLINE void pass() const {
        if (TAKE_TURNS) asm volatile("bar.arrive %0, %1;" :: "r"(mine == WARPGROUPS - 1 ? 1 : 2 + mine), "n"(2 * WARPGROUP) : "memory");
    }
};

template <int COLUMNS> INLINE void mask(Fragment dots, int warp_row, int tile_row) {
    if (KEYS_RESIDENT && CAUSAL) mask_queries<COLUMNS>(dots, warp_row, tile_row);
    if (!KEYS_RESIDENT && (CAUSAL || KV_SEQ % STREAM_ROWS != 0)) mask_keys<COLUMNS>(dots, warp_row, tile_row, KV_SEQ);
}

// Whether a tile after the first needs the mask, which takes tiles that are not aligned with the diagonal.
INLINE bool crosses_diagonal(int first_row, int tile_row) {
    if (!CAUSAL || (PAST % WARPGROUP_ROWS == 0 && STREAM_ROWS % WARPGROUP_ROWS == 0)) return false;
    return KEYS_RESIDENT ? PAST + tile_row < first_row + WARPGROUP_ROWS - 1 : tile_row + STREAM_ROWS - 1 > PAST + first_row;
}

template <class Pass> struct Sweeper {
    Pass& pass;
    Rings rings;
    Turns turns;

    // Takes the tile on the diagonal up to its packed weights.
    template <int COLUMNS> INLINE void open(u32 resident, u32 stage, int warp_row, int tile_row) {
        turns.await();
        wgmma_begin();
        pass.template start_scores<COLUMNS>(resident, stage);
        wgmma_commit();
        turns.pass();
        wgmma_wait<0>();
        pass.template pin_scores<COLUMNS>();
        if (VALUE_RING) rings.stream.release(stage);
        mask<COLUMNS>(pass.dots, warp_row, tile_row);
        pass.template weigh<COLUMNS>(stage);
        pass.template pack<COLUMNS>();
    }

    INLINE void start_sums(u32 stage) {
        if (VALUE_RING) rings.values.next_full();
        pass.pin_sums();
        wgmma_begin();
        pass.start_sums(stage);
        wgmma_commit();
    }

    INLINE void finish_sums(u32 stage) {
        wgmma_wait<0>();
        pass.pin_sums();
        if (VALUE_RING) rings.values.release(stage);
        else rings.stream.release(stage);
    }

    // Passes over a tile that is wholly masked for these rows, and there for another warpgroup.
    INLINE void skip() {
        rings.stream.release(rings.stream.next_full());
        if (VALUE_RING) rings.values.release(rings.values.next_full());
        turns.await();
        turns.pass();
    }

    // Goes through one streamed head, up to the sums of its last tile, whose stage it returns. With
    // OVERLAP, the tensor cores sum one tile while the warps weigh the next, at a cost in registers.
    INLINE u32 sweep(Work work, u32 resident, int first_row, int warp_row) {
        int left = work.tiles_met(first_row, WARPGROUP_ROWS);
        ROLLED for (int unseen = work.tiles() - left; unseen > 0; unseen--) skip();
        u32 stage = rings.stream.next_full();
        int keys_seen = min(CAUSAL ? PAST + first_row + WARPGROUP_ROWS : KV_SEQ, KV_SEQ) - work.streamed_row(left);
        if (!KEYS_RESIDENT && STREAM_ROWS >= 128 && keys_seen <= 64) {
            open<(STREAM_ROWS < 64 ? STREAM_ROWS : 64)>(resident, stage, warp_row, work.streamed_row(left));
        } else {
            open<STREAM_ROWS>(resident, stage, warp_row, work.streamed_row(left));
        }
        ROLLED while (--left > 0) {
            if (!OVERLAP) {
                start_sums(stage);
                finish_sums(stage);
            }
            u32 next = rings.stream.next_full();
            turns.await();
            wgmma_begin();
            pass.template start_scores<STREAM_ROWS>(resident, next);
            wgmma_commit();
            if (OVERLAP) start_sums(stage);
            turns.pass();
            wgmma_wait<OVERLAP>();
            pass.template pin_scores<STREAM_ROWS>();
            if (VALUE_RING) rings.stream.release(next);
            if (crosses_diagonal(first_row, work.streamed_row(left))) mask<STREAM_ROWS>(pass.dots, warp_row, work.streamed_row(left));
            pass.template weigh<STREAM_ROWS>(next);
            pass.template pin_scores<STREAM_ROWS>();
            if (OVERLAP) {
                // The assembler would hoist the wait for the sums above the weighing, but does not move it across a loop.
                if (VALUE_RING) rings.values.confirm_full(stage);
                else rings.stream.confirm_full(next);
                finish_sums(stage);
            }
            pass.rescale_sums();
            pass.template pack<STREAM_ROWS>();
            stage = next;
        }
        return stage;
    }
};

template <class Pass> INLINE void run_pass(Pass& pass, const Sources& sources) {
    run_pipeline(sources, [&](Rings rings, int warp) {
        Sweeper<Pass> sweeper{pass, rings, Turns(warp / 4)};
        int my_rows = warp / 4 * WARPGROUP_ROWS;
        each_resident_tile([&](Work work) {
            int warp_row = work.row + warp * FRAGMENT_ROWS;
            pass.begin(work.head, warp_row);
            u32 slot = sweeper.rings.resident.next_full();
            ROLLED for (int i = 0; i < SWEEPS; i++) {
                u32 stage = sweeper.sweep(work, resident_tile(slot) + my_rows * PANEL_ROW_BYTES, work.row + my_rows, warp_row);
                sweeper.start_sums(stage);
                // Sums do not read the resident tile, so the next one can be on its way.
                if (i == SWEEPS - 1) sweeper.rings.resident.release(slot);
                sweeper.finish_sums(stage);
            }
            pass.end(work, warp_row);
        });
    });
}
