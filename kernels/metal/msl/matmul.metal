// C[m, n] = A[m, k]·B[n, k]ᵀ in f32. Sizes are arguments, so that a new shape compiles nothing.
#include "fragments.h"

struct Product {
  uint m, n, k;
};

constant constexpr uint THREADS = 128;
constant constexpr uint SIMD_GROUPS = THREADS / SIMD_WIDTH;

// A thread for each element of C.
kernel void matmul_scalar(constant Product &p [[buffer(0)]],
                          device float *c [[buffer(2)]],
                          const device float *a [[buffer(3)]],
                          const device float *b [[buffer(4)]],
                          POSITION_PARAMETERS) {
  const Position at = POSITION;
  const uint blocks = divide_up(p.n, THREADS), row = at.group / blocks, column = at.group % blocks * THREADS + at.index;
  if (column >= p.n) return;
  float sum = 0.0f;
  for (uint i = 0; i < p.k; i++) sum += a[ulong(row) * p.k + i] * b[ulong(column) * p.k + i];
  c[ulong(row) * p.n + column] = sum;
}

// Reads four elements of a row of any length and alignment, with zeros past its end.
INLINE float4 load_four(const device float *row, uint column, uint columns) {
  if (column + 4 <= columns) return float4(*(const device packed_float4 *)(row + column));
  float4 four = float4(0.0f);
  UNROLL for (uint i = 0; i < 3; i++) {
    if (column + i < columns) four[i] = row[column + i];
  }
  return four;
}

constant constexpr uint THIN_ROWS = 8;
constant constexpr uint THIN_COLUMNS = 4;

// For up to THIN_ROWS rows of A, where the time goes on reading B. A SIMD group streams
// THIN_COLUMNS rows of B, 512 adjacent bytes of each at a time, and A comes from the cache.
kernel void matmul_thin(constant Product &p [[buffer(0)]],
                        device float *c [[buffer(2)]],
                        const device float *a [[buffer(3)]],
                        const device float *b [[buffer(4)]],
                        POSITION_PARAMETERS) {
  const Position at = POSITION;
  const uint first = (at.group * SIMD_GROUPS + at.simd_group) * THIN_COLUMNS;
  if (first >= p.n) return;

  const device float *weight_rows[THIN_COLUMNS];
  UNROLL for (uint j = 0; j < THIN_COLUMNS; j++) weight_rows[j] = b + ulong(min(first + j, p.n - 1)) * p.k;
  float4 sums[THIN_ROWS];
  UNROLL for (uint row = 0; row < THIN_ROWS; row++) sums[row] = float4(0.0f);

  for (uint i = at.lane * 4; i < p.k; i += SIMD_WIDTH * 4) {
    float4 weights[THIN_COLUMNS];
    UNROLL for (uint j = 0; j < THIN_COLUMNS; j++) weights[j] = load_four(weight_rows[j], i, p.k);
    UNROLL for (uint row = 0; row < THIN_ROWS; row++) {
      if (row >= p.m) continue;
      const float4 x = load_four(a + ulong(row) * p.k, i, p.k);
      UNROLL for (uint j = 0; j < THIN_COLUMNS; j++) sums[row][j] += dot(x, weights[j]);
    }
  }

  UNROLL for (uint row = 0; row < THIN_ROWS; row++) {
    if (row >= p.m) continue;
    const float4 total = simd_sum(sums[row]);
    UNROLL for (uint j = 0; j < THIN_COLUMNS; j++) {
      if (at.lane == j && first + j < p.n) c[ulong(row) * p.n + first + j] = total[j];
    }
  }
}

// A threadgroup makes 64×64 of C, and each SIMD group a quarter of that: 16 products for every 8 loads.
constant constexpr uint TILE = 64;
constant constexpr uint QUARTER_FRAGMENTS = TILE / 2 / 8;
constant constexpr uint DEPTH = 16;
// Four spare floats put the rows of a panel in different memory banks.
constant constexpr uint PITCH = DEPTH + 4;

// Copies TILE rows and DEPTH columns. Rows past the end repeat the last, and make outputs that are never stored.
INLINE void stage_panel(threadgroup float4 *panel, const device float *source, uint first_row, uint rows,
                        uint first_column, uint columns, Position at) {
  constexpr uint ROW_VECTORS = DEPTH / 4;
  UNROLL for (uint start = 0; start < TILE * ROW_VECTORS; start += THREADS) {
    const uint row = (start + at.index) / ROW_VECTORS, part = at.index % ROW_VECTORS;
    const device float *source_row = source + ulong(min(first_row + row, rows - 1)) * columns;
    panel[row * (PITCH / 4) + part] = load_four(source_row, first_column + part * 4, columns);
  }
}

kernel void matmul_tiled(constant Product &p [[buffer(0)]],
                         device float *c [[buffer(2)]],
                         const device float *a [[buffer(3)]],
                         const device float *b [[buffer(4)]],
                         POSITION_PARAMETERS) {
  threadgroup float4 a_panel[TILE * PITCH / 4];
  threadgroup float4 b_panel[TILE * PITCH / 4];
  const Position at = POSITION;
  const uint tiles_across = divide_up(p.n, TILE);
  const uint first_row = at.group / tiles_across * TILE, first_column = at.group % tiles_across * TILE;
  const uint quarter_row = at.simd_group / 2 * (TILE / 2), quarter_column = at.simd_group % 2 * (TILE / 2);
  const threadgroup float *a_quarter = (const threadgroup float *)a_panel + quarter_row * PITCH;
  const threadgroup float *b_quarter = (const threadgroup float *)b_panel + quarter_column * PITCH;

  float2 sums[QUARTER_FRAGMENTS][QUARTER_FRAGMENTS];
  UNROLL for (uint i = 0; i < QUARTER_FRAGMENTS; i++) clear_fragments<QUARTER_FRAGMENTS>(sums[i]);

  for (uint done = 0; done < p.k; done += DEPTH) {
    threadgroup_barrier(mem_flags::mem_threadgroup);
    stage_panel(a_panel, a, first_row, p.m, done, p.k, at);
    stage_panel(b_panel, b, first_column, p.n, done, p.k, at);
    threadgroup_barrier(mem_flags::mem_threadgroup);
    UNROLL for (uint d = 0; d < DEPTH; d += 8) {
      simdgroup_float8x8 left[QUARTER_FRAGMENTS], right[QUARTER_FRAGMENTS];
      UNROLL for (uint i = 0; i < QUARTER_FRAGMENTS; i++) {
        simdgroup_load(left[i], a_quarter + i * 8 * PITCH + d, PITCH, ulong2(0), false);
        simdgroup_load(right[i], b_quarter + i * 8 * PITCH + d, PITCH, ulong2(0), true);
      }
      UNROLL for (uint i = 0; i < QUARTER_FRAGMENTS; i++) {
        UNROLL for (uint j = 0; j < QUARTER_FRAGMENTS; j++) sums[i][j] = multiply_add(left[i], right[j], sums[i][j]);
      }
    }
  }

  UNROLL for (uint i = 0; i < QUARTER_FRAGMENTS; i++) {
    UNROLL for (uint j = 0; j < QUARTER_FRAGMENTS; j++) {
      const uint row = first_row + quarter_row + i * 8 + fragment_row(at.lane);
      const uint column = first_column + quarter_column + j * 8 + fragment_column(at.lane);
      if (row < p.m && column < p.n) c[ulong(row) * p.n + column] = sums[i][j].x;
      if (row < p.m && column + 1 < p.n) c[ulong(row) * p.n + column + 1] = sums[i][j].y;
    }
  }
}
