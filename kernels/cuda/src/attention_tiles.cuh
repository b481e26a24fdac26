// How the mma kernels cut attention into tiles. A block of WARPS keeps 16 rows a
// warp resident, and streams the other side past them, STREAM_ROWS at a time,
// through STAGES buffers. Heads are padded to WIDTH columns. A block makes SLICE
// columns of the output, since a wide head does not fit in registers.
#pragma once
#include "mma.cuh"
#include "softmax.cuh"

constexpr int THREADS = WARPS * WARP;
constexpr int BLOCK_ROWS = WARPS * FRAGMENT_ROWS;
constexpr int ROW_PITCH = PITCH<Element, WIDTH>;

using ResidentTile = Element[BLOCK_ROWS * ROW_PITCH];
using StreamTile = Element[STREAM_ROWS * ROW_PITCH];

struct Span {
    int first, end;
    INLINE int rows() const { return end - first; }
};

// Tiles of up to ROWS that never straddle a chunk.
template <int LENGTH, int CHUNK, int ROWS> struct Tiling {
    static constexpr int PER_CHUNK = ceil_div(CHUNK, ROWS), COUNT = LENGTH / CHUNK * PER_CHUNK;

    static INLINE Span span(u32 tile) {
        int chunk_start = tile / PER_CHUNK * CHUNK, first = chunk_start + tile % PER_CHUNK * ROWS;
        return {first, CHUNK % ROWS == 0 ? first + ROWS : min(first + ROWS, chunk_start + CHUNK)};
    }

    static INLINE int holding(u32 row) { return row / CHUNK * PER_CHUNK + row % CHUNK / ROWS; }
};

template <int ROWS> INLINE void load_queries(Element* tile, const Element* from, u32 head, Span span) {
    load_tile<ROWS, WIDTH, THREADS, ALIGNED>(tile, from + query_offset(head, span.first), Q_ROW_STRIDE, span.rows(), DIM);
}

template <int ROWS> INLINE void load_keys(Element* tile, const Element* from, u32 kv_head, Span span) {
    load_tile<ROWS, WIDTH, THREADS, ALIGNED>(tile, from + key_offset(kv_head, span.first), KV_ROW_STRIDE, span.rows(), DIM);
}

// The rows and columns that a block, and within it a warp, makes.
template <int LENGTH, int CHUNK, int HEAD_COUNT, bool LAST_FIRST> struct Share {
    using Tiles = Tiling<LENGTH, CHUNK, BLOCK_ROWS>;
    u32 head;
    Span block, warp;
    int column;

    INLINE Share() {
        // Neighbouring blocks share a head, and so find its rows in L2. But where each multiprocessor
        // gets only two blocks, the longest go out first and are then joined by the shortest.
        constexpr u32 BLOCKS = HEAD_COUNT * Tiles::COUNT;
        constexpr bool PAIRED = CAUSAL && BLOCKS <= 2 * MULTIPROCESSORS;
        u32 rank = PAIRED && blockIdx.x >= MULTIPROCESSORS ? BLOCKS - 1 + MULTIPROCESSORS - blockIdx.x : blockIdx.x;
        u32 tile = PAIRED ? rank / HEAD_COUNT : rank % Tiles::COUNT;
        head = PAIRED ? rank % HEAD_COUNT : rank / Tiles::COUNT;
        block = Tiles::span(LAST_FIRST ? Tiles::COUNT - 1 - tile : tile);
        warp.first = block.first + warp_index() * FRAGMENT_ROWS;
        warp.end = min(warp.first + FRAGMENT_ROWS, block.end);
        column = SLICE == WIDTH ? 0 : blockIdx.y * SLICE;
    }

    INLINE const Element* warp_rows(const Element* tile) const { return tile + (warp.first - block.first) * ROW_PITCH; }

    INLINE void store(Element* first_row, i64 row_stride, Fragment f) const {
        store_fragment<SLICE, ALIGNED>(first_row + column, row_stride, f, warp.rows(), DIM - column);
    }
};

// Under a causal mask the last queries and the first keys have most work, so they start first.
using QueryShare = Share<SEQ, Q_CHUNK, BATCH * HEADS, true>;
using KeyShare = Share<KV_SEQ, KV_CHUNK, BATCH * KV_HEADS, false>;
