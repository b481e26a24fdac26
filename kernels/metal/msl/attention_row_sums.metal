// The first stage of the backward pass: the dot product of each row of O with that of dO.
#include "attention.h"

// Eight lanes read a row of 64 in two turns, where a whole SIMD group would leave half its lanes idle.
constant constexpr uint LANES_A_ROW = 8;

kernel void backward_row_sums(constant Attention &a [[buffer(0)]],
                              device float *row_sums [[buffer(2)]],
                              const device element *o [[buffer(3)]],
                              const device element *d_out [[buffer(4)]],
                              POSITION_PARAMETERS) {
  constexpr uint BLOCK_ROWS = THREADS / LANES_A_ROW;
  const Position at = POSITION;
  const uint blocks = divide_up(a.seq, BLOCK_ROWS), head = at.group / blocks;
  const uint row = at.group % blocks * BLOCK_ROWS + at.index / LANES_A_ROW, part = at.index % LANES_A_ROW;
  const ulong own_row = query_offset(a, head, min(row, a.seq - 1));

  float sum = 0.0f;
  UNROLL for (uint start = 0; start < HEAD_DIM; start += 4 * LANES_A_ROW) {
    const uint column = start + 4 * part;
    sum += dot(float4(load_four(o + own_row, column)), float4(load_four(d_out + own_row, column)));
  }
  UNROLL for (uint mask = 1; mask < LANES_A_ROW; mask *= 2) sum += simd_shuffle_xor(sum, ushort(mask));
  if (row < a.seq && part == 0) row_sums[head * a.seq + row] = sum;
}
