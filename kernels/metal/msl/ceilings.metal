// The most that the GPU can compute and read. The host defines the operations'
// fixed sizes: TILE_M, TILE_N and TILE_K, and ROW_LENGTH.
#include "fragments.h"

constant constexpr uint THREADS = 256;
constant constexpr uint SIMD_GROUPS = THREADS / SIMD_WIDTH;

struct Chains {
  uint steps;
  float factor, addend;
};

// Twelve independent chains a thread hide the latency of a multiply-add.
constant constexpr uint CHAIN_VECTORS = 3;

INLINE void advance_chains(thread float4 *chains, float4 factor, float4 addend) {
  UNROLL for (uint i = 0; i < CHAIN_VECTORS; i++) chains[i] = fma(chains[i], factor, addend);
}

kernel void peak_flops(constant Chains &p [[buffer(0)]],
                       device float4 *y [[buffer(2)]],
                       const device float4 *x [[buffer(3)]],
                       POSITION_PARAMETERS) {
  // The loop's own instructions use the same units, so they must be rare.
  constexpr uint STEPS_A_TURN = 16;
  const Position at = POSITION;
  const ulong first = ulong(at.group) * THREADS * CHAIN_VECTORS + at.index;
  const float4 factor = float4(p.factor), addend = float4(p.addend);
  float4 chains[CHAIN_VECTORS];
  UNROLL for (uint i = 0; i < CHAIN_VECTORS; i++) chains[i] = x[first + i * THREADS];
  for (uint turn = 0; turn < p.steps / STEPS_A_TURN; turn++) {
    UNROLL for (uint i = 0; i < STEPS_A_TURN; i++) advance_chains(chains, factor, addend);
  }
  for (uint i = 0; i < p.steps % STEPS_A_TURN; i++) advance_chains(chains, factor, addend);
  UNROLL for (uint i = 0; i < CHAIN_VECTORS; i++) y[first + i * THREADS] = chains[i];
}

// A threadgroup makes 32 rows of C, and each SIMD group 32 columns of those, from operands in its registers.
kernel void peak_matrix_flops(constant uint &steps [[buffer(0)]],
                              device float2 *c [[buffer(2)]],
                              const device half2 *a [[buffer(3)]],
                              const device half *b [[buffer(4)]],
                              POSITION_PARAMETERS) {
  constexpr uint SIDE = 4, DEPTH = TILE_K / 8;
  static_assert(TILE_M % (SIDE * 8) == 0 && TILE_N == SIMD_GROUPS * SIDE * 8, "the tile must be whole bands");
  const Position at = POSITION;
  const uint own_row = fragment_row(at.lane), own_column = fragment_column(at.lane);
  const ulong row = ulong(at.group) * SIDE * 8 + own_row;
  const uint column = at.simd_group * SIDE * 8 + own_column;

  half2 left[DEPTH][SIDE], right[DEPTH][SIDE];
  float2 sums[SIDE][SIDE];
  UNROLL for (uint i = 0; i < SIDE; i++) {
    clear_fragments<SIDE>(sums[i]);
    UNROLL for (uint d = 0; d < DEPTH; d++) {
      left[d][i] = a[((row + i * 8) * TILE_K + d * 8 + own_column) / 2];
      const device half *transposed = b + (column + i * 8) * TILE_K + d * 8 + own_row;
      right[d][i] = half2(transposed[0], transposed[TILE_K]);
    }
  }
  for (uint done = 0; done < steps; done++) {
    UNROLL for (uint d = 0; d < DEPTH; d++) {
      UNROLL for (uint i = 0; i < SIDE; i++) {
        UNROLL for (uint j = 0; j < SIDE; j++) sums[i][j] = multiply_add(as_matrix(left[d][i]), as_matrix(right[d][j]), sums[i][j]);
      }
    }
  }
  UNROLL for (uint i = 0; i < SIDE; i++) {
    UNROLL for (uint j = 0; j < SIDE; j++) c[((row + i * 8) * TILE_N + column + j * 8) / 2] = sums[i][j];
  }
}

// A threadgroup sums a row. Its loads are unrolled, so that many are in flight at once.
kernel void read_bandwidth(device float *sums [[buffer(0)]], const device float4 *x [[buffer(2)]], POSITION_PARAMETERS) {
  threadgroup float partial[SIMD_GROUPS];
  const Position at = POSITION;
  x += ulong(at.group) * (ROW_LENGTH / 4) + at.index;
  float4 sum = float4(0.0f);
  UNROLL for (uint i = 0; i < ROW_LENGTH / 4; i += THREADS) sum += x[i];
  const float total = threadgroup_sum(sum_of(sum), partial, SIMD_GROUPS, at);
  if (at.index == 0) sums[at.group] = total;
}
