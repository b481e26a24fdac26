// C[m, n] = A[m, k]·B[n, k]ᵀ. The shape is an argument, so that a new one compiles nothing.
// The host defines SIMD_GROUPS, and for the tiled kernel TILE_ROWS, TILE_COLUMNS and DEPTH.
#include "fragments.h"

struct Product {
  uint m, n, k;
};

constant constexpr uint THREADS = SIMD_GROUPS * SIMD_WIDTH;

// A thread for each element of C.
kernel void matmul_scalar(constant Product &p [[buffer(0)]],
                          device element *c [[buffer(2)]],
                          const device element *a [[buffer(3)]],
                          const device element *b [[buffer(4)]],
                          POSITION_PARAMETERS) {
  const Position at = POSITION;
  const uint blocks = divide_up(p.n, THREADS), row = at.group / blocks, column = at.group % blocks * THREADS + at.index;
  if (column >= p.n) return;
  float sum = 0.0f;
  for (uint i = 0; i < p.k; i++) sum += float(widen(a[ulong(row) * p.k + i])) * float(widen(b[ulong(column) * p.k + i]));
  c[ulong(row) * p.n + column] = narrow(sum);
}

// Reads four elements of a row of any length and alignment, with zeros past its end.
INLINE operand4 load_four(const device element *row, uint column, uint columns) {
  if (column + 4 <= columns) return widen_four(element4(*(const device packed_element4 *)(row + column)));
  operand4 four = operand4(operand(0));
  UNROLL for (uint i = 0; i < 3; i++) {
    if (column + i < columns) four[i] = widen(row[column + i]);
  }
  return four;
}

constant constexpr uint THIN_ROWS = 8;
constant constexpr uint THIN_COLUMNS = 4;

// For up to THIN_ROWS rows of A, where the time goes on reading B. A SIMD group streams
// THIN_COLUMNS rows of B, 128 adjacent elements of each at a time, and A comes from the cache.
[[max_total_threads_per_threadgroup(THREADS)]]
kernel void matmul_thin(constant Product &p [[buffer(0)]],
                        device element *c [[buffer(2)]],
                        const device element *a [[buffer(3)]],
                        const device element *b [[buffer(4)]],
                        POSITION_PARAMETERS) {
  const Position at = POSITION;
  const uint first = (at.group * SIMD_GROUPS + at.simd_group) * THIN_COLUMNS;
  if (first >= p.n) return;

  const device element *weight_rows[THIN_COLUMNS];
  UNROLL for (uint j = 0; j < THIN_COLUMNS; j++) weight_rows[j] = b + ulong(min(first + j, p.n - 1)) * p.k;
  float4 sums[THIN_ROWS];
  UNROLL for (uint row = 0; row < THIN_ROWS; row++) sums[row] = float4(0.0f);

  for (uint i = at.lane * 4; i < p.k; i += SIMD_WIDTH * 4) {
    float4 weights[THIN_COLUMNS];
    UNROLL for (uint j = 0; j < THIN_COLUMNS; j++) weights[j] = float4(load_four(weight_rows[j], i, p.k));
    UNROLL for (uint row = 0; row < THIN_ROWS; row++) {
      if (row >= p.m) continue;
      const float4 x = float4(load_four(a + ulong(row) * p.k, i, p.k));
      UNROLL for (uint j = 0; j < THIN_COLUMNS; j++) sums[row][j] += dot(x, weights[j]);
    }
  }

  UNROLL for (uint row = 0; row < THIN_ROWS; row++) {
    if (row >= p.m) continue;
    const float4 total = simd_sum(sums[row]);
    UNROLL for (uint j = 0; j < THIN_COLUMNS; j++) {
      if (at.lane == j && first + j < p.n) c[ulong(row) * p.n + first + j] = narrow(total[j]);
    }
  }
}

// A threadgroup makes a tile of C, and each of its four SIMD groups a quarter of that: at 64×64, 16 products for every 8 loads.
constant constexpr uint ROW_FRAGMENTS = TILE_ROWS / 2 / 8;
constant constexpr uint COLUMN_FRAGMENTS = TILE_COLUMNS / 2 / 8;
// Sixteen spare bytes put the rows of a panel in different memory banks.
constant constexpr uint PITCH = DEPTH + 16 / OPERAND_BYTES;

// Copies ROWS rows and DEPTH columns. Rows past the end repeat the last, and make outputs that are never stored.
template <uint ROWS>
INLINE void stage_panel(threadgroup operand4 *panel, const device element *source, uint first_row, uint rows,
                        uint first_column, uint columns, Position at) {
  constexpr uint ROW_VECTORS = DEPTH / 4, VECTORS = ROWS * ROW_VECTORS;
  UNROLL for (uint start = 0; start < VECTORS; start += THREADS) {
    const uint row = (start + at.index) / ROW_VECTORS, part = at.index % ROW_VECTORS;
    if (VECTORS % THREADS != 0 && row >= ROWS) continue;
    const device element *source_row = source + ulong(min(first_row + row, rows - 1)) * columns;
    panel[row * (PITCH / 4) + part] = load_four(source_row, first_column + part * 4, columns);
  }
}

[[max_total_threads_per_threadgroup(THREADS)]]
kernel void matmul_tiled(constant Product &p [[buffer(0)]],
                         device element *c [[buffer(2)]],
                         const device element *a [[buffer(3)]],
                         const device element *b [[buffer(4)]],
                         POSITION_PARAMETERS) {
  threadgroup operand4 a_panel[TILE_ROWS * PITCH / 4];
  threadgroup operand4 b_panel[TILE_COLUMNS * PITCH / 4];
  const Position at = POSITION;
  const uint tiles_across = divide_up(p.n, TILE_COLUMNS);
  const uint first_row = at.group / tiles_across * TILE_ROWS, first_column = at.group % tiles_across * TILE_COLUMNS;
  const uint quarter_row = at.simd_group / 2 * (TILE_ROWS / 2), quarter_column = at.simd_group % 2 * (TILE_COLUMNS / 2);
  const threadgroup operand *a_quarter = (const threadgroup operand *)a_panel + quarter_row * PITCH;
  const threadgroup operand *b_quarter = (const threadgroup operand *)b_panel + quarter_column * PITCH;

  float2 sums[ROW_FRAGMENTS][COLUMN_FRAGMENTS];
  UNROLL for (uint i = 0; i < ROW_FRAGMENTS; i++) clear_fragments<COLUMN_FRAGMENTS>(sums[i]);

  for (uint done = 0; done < p.k; done += DEPTH) {
    threadgroup_barrier(mem_flags::mem_threadgroup);
    stage_panel<TILE_ROWS>(a_panel, a, first_row, p.m, done, p.k, at);
    stage_panel<TILE_COLUMNS>(b_panel, b, first_column, p.n, done, p.k, at);
    threadgroup_barrier(mem_flags::mem_threadgroup);
    UNROLL for (uint d = 0; d < DEPTH; d += 8) {
      operand8x8 left[ROW_FRAGMENTS], right[COLUMN_FRAGMENTS];
      UNROLL for (uint i = 0; i < ROW_FRAGMENTS; i++) simdgroup_load(left[i], a_quarter + i * 8 * PITCH + d, PITCH, ulong2(0), false);
      UNROLL for (uint j = 0; j < COLUMN_FRAGMENTS; j++) simdgroup_load(right[j], b_quarter + j * 8 * PITCH + d, PITCH, ulong2(0), true);
      UNROLL for (uint i = 0; i < ROW_FRAGMENTS; i++) {
        UNROLL for (uint j = 0; j < COLUMN_FRAGMENTS; j++) sums[i][j] = multiply_add(left[i], right[j], sums[i][j]);
      }
    }
  }

  UNROLL for (uint i = 0; i < ROW_FRAGMENTS; i++) {
    UNROLL for (uint j = 0; j < COLUMN_FRAGMENTS; j++) {
      const uint row = first_row + quarter_row + i * 8 + fragment_row(at.lane);
      const uint column = first_column + quarter_column + j * 8 + fragment_column(at.lane);
      if (row < p.m && column < p.n) c[ulong(row) * p.n + column] = narrow(sums[i][j].x);
      if (row < p.m && column + 1 < p.n) c[ulong(row) * p.n + column + 1] = narrow(sums[i][j].y);
    }
  }
}
