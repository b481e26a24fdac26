// The tiling that flash and vanilla attention share. A threadgroup owns a block of rows of one
// side, eight to a SIMD group, and walks through the other side a tile at a time.
//
// All logits come from dot_with_tile, so every kernel rounds them alike. At a scale of 1, a logit
// that differed in its last bit would already put two variants further apart than they may be.
//
// The host defines TILE_ROWS, a multiple of 8, and UNROLLED: how many steps of a dot product
// are written out at once. 0 is all of them, which lets the block's rows stay in registers.
#pragma once

#include "attention.h"
#include "fragments.h"

constant constexpr uint BLOCK_ROWS = SIMD_GROUPS * 8;
constant constexpr uint HEAD_FRAGMENTS = (HEAD_DIM + 7) / 8;
constant constexpr uint TILE_FRAGMENTS = TILE_ROWS / 8;
// Sixteen spare bytes put the rows of a tile in different memory banks.
constant constexpr uint TILE_PITCH = HEAD_FRAGMENTS * 8 + 16 / OPERAND_BYTES;
constant constexpr uint TILE_VECTORS = TILE_ROWS * TILE_PITCH / 4;

struct Block {
  uint head, first, end;
  // The first row of this SIMD group, which may be past the end.
  uint simd_first;
  // This lane's row, and its first column in each fragment. A lane past
  // the end works on the last row, so that it needs no branch, and stores nothing.
  uint row, column;
  bool stores;
};

// With latest_first, the blocks that see most keys under a causal mask start first, and short ones fill the tail.
INLINE Block locate_block(Position at, uint seq, uint chunk, bool latest_first) {
  const uint in_chunk = divide_up(chunk, BLOCK_ROWS), in_head = seq / chunk * in_chunk;
  const uint number = latest_first ? in_head - 1 - at.group % in_head : at.group % in_head;
  const uint chunk_start = number / in_chunk * chunk;
  Block block;
  block.head = at.group / in_head;
  block.first = chunk_start + number % in_chunk * BLOCK_ROWS;
  block.end = min(block.first + BLOCK_ROWS, chunk_start + chunk);
  block.simd_first = block.first + at.simd_group * 8;
  const uint row = block.simd_first + fragment_row(at.lane);
  block.row = min(row, block.end - 1);
  block.column = fragment_column(at.lane);
  block.stores = row < block.end;
  return block;
}

// Up to TILE_ROWS rows, all of one chunk.
struct Tile {
  uint first, end, chunk_end;
};

INLINE Tile first_tile(uint first, uint chunk) {
  const uint chunk_end = (first / chunk + 1) * chunk;
  return {first, min(first + TILE_ROWS, chunk_end), chunk_end};
}

INLINE Tile next_tile(Tile tile, uint chunk) {
  const uint chunk_end = tile.end == tile.chunk_end ? tile.end + chunk : tile.chunk_end;
  return {tile.end, min(tile.end + TILE_ROWS, chunk_end), chunk_end};
}

// Copies a tile of head to threadgroup memory, padded with zeros. The caller places the barriers.
INLINE void stage_tile(threadgroup operand4 *staged, const device element *head, ulong row_stride, Tile tile, Position at) {
  constexpr uint ROW_VECTORS = HEAD_FRAGMENTS * 2, VECTORS = TILE_ROWS * ROW_VECTORS;
  const device element *first_row = head + tile.first * row_stride;
  UNROLL for (uint start = 0; start < VECTORS; start += THREADS) {
    const uint index = start + at.index, row = index / ROW_VECTORS, part = index % ROW_VECTORS;
    if (VECTORS % THREADS == 0 || index < VECTORS) {
      operand4 four = operand4(operand(0));
      if (tile.first + row < tile.end) four = load_four(first_row + row * row_stride, part * 4);
      staged[row * (TILE_PITCH / 4) + part] = four;
    }
  }
}

// A lane's share of the block's rows. Long rows would crowd the sums out of the registers, so they are read again.
#if UNROLLED == 0
struct BlockRows {
  operand2 fragments[HEAD_FRAGMENTS];
};

INLINE void load_rows(thread BlockRows &rows, const device element *row, Block block) {
  UNROLL for (uint d = 0; d < HEAD_FRAGMENTS; d++) rows.fragments[d] = load_two(row, d * 8 + block.column);
}

INLINE operand2 fragment_of(const thread BlockRows &rows, uint d) { return rows.fragments[d]; }
#else
struct BlockRows {
  const device element *row;
  uint column;
};

INLINE void load_rows(thread BlockRows &rows, const device element *row, Block block) {
  rows.row = row;
  rows.column = block.column;
}

INLINE operand2 fragment_of(const thread BlockRows &rows, uint d) { return load_two(rows.row, d * 8 + rows.column); }
#endif

INLINE operand8x8 tile_matrix(const threadgroup operand4 *staged, uint t, uint d, bool transposed) {
  operand8x8 part;
  simdgroup_load(part, (const threadgroup operand *)staged + t * 8 * TILE_PITCH + d * 8, TILE_PITCH, ulong2(0), transposed);
  return part;
}

INLINE void add_products(thread float2 *products, const thread BlockRows &rows, const threadgroup operand4 *staged, uint d) {
  const operand8x8 left = as_matrix(fragment_of(rows, d));
  UNROLL for (uint t = 0; t < TILE_FRAGMENTS; t++) products[t] = multiply_add(left, tile_matrix(staged, t, d, true), products[t]);
}

// products = rows·tileᵀ.
INLINE void dot_with_tile(thread float2 *products, const thread BlockRows &rows, const threadgroup operand4 *staged) {
  clear_fragments<TILE_FRAGMENTS>(products);
#if UNROLLED == 0
  UNROLL for (uint d = 0; d < HEAD_FRAGMENTS; d++) add_products(products, rows, staged, d);
#else
  constexpr uint WHOLE_TURNS = HEAD_FRAGMENTS / UNROLLED * UNROLLED;
  ROLLED for (uint first = 0; first != WHOLE_TURNS; first += UNROLLED) {
    UNROLL for (uint d = 0; d < UNROLLED; d++) add_products(products, rows, staged, first + d);
  }
  UNROLL for (uint d = WHOLE_TURNS; d < HEAD_FRAGMENTS; d++) add_products(products, rows, staged, d);
#endif
}

// sums += weights·tile.
INLINE void add_weighted_tile(thread float2 *sums, const thread float2 *weights, const threadgroup operand4 *staged) {
  UNROLL for (uint t = 0; t < TILE_FRAGMENTS; t++) {
    const operand8x8 left = as_matrix(operand2(weights[t]));
    UNROLL for (uint d = 0; d < HEAD_FRAGMENTS; d++) sums[d] = multiply_add(left, tile_matrix(staged, t, d, false), sums[d]);
  }
}

// Hides the logits of the tile's rows outside [first, end). Most tiles have none.
INLINE void mask_outside(thread float2 *logits, Tile tile, uint first, uint end, Block block) {
  end = min(end, tile.end);
  if (first <= tile.first && tile.first + TILE_ROWS <= end) return;
  UNROLL for (uint t = 0; t < TILE_FRAGMENTS; t++) {
    const uint other = tile.first + t * 8 + block.column;
    if (other < first || other >= end) logits[t].x = -INFINITY;
    if (other + 1 < first || other + 1 >= end) logits[t].y = -INFINITY;
  }
}

// Reports whether any query of this SIMD group sees any key of the tile.
INLINE bool queries_see(constant Attention &a, Block queries, Tile keys) {
  return queries.simd_first < queries.end && keys.first < keys_seen(a, queries.simd_first + 7);
}

INLINE void store_rows(device element *row, const thread float2 *sums, float factor, Block block) {
  if (!block.stores) return;
  UNROLL for (uint d = 0; d < HEAD_FRAGMENTS; d++) store_two(row, d * 8 + block.column, sums[d] * factor);
}

// exp(scale·logits) over 2^shift. The fused multiply-add subtracts before it rounds, which keeps large logits exact.
INLINE float2 exponentiate(constant Attention &a, float2 logits, float2 shift) {
  return fast::exp2(fma(logits, float2(a.scale * M_LOG2E_F), -shift));
}
