// Quantized weights times one vector, where the time goes on reading the weights. A SIMD group
// streams ROWS rows at once, so that each lane loads and prepares its inputs once for them all.
#include "decode.h"

// Every number of outputs is a multiple of ROWS·SIMD_GROUPS. The host defines the second.
constant constexpr uint ROWS = 4;

INLINE uint first_row(Position at) { return (at.group * SIMD_GROUPS + at.simd_group) * ROWS; }

// Converting integers is slow. Under these exponents of an f16, the bits of a low or a high nibble
// count in ones, so a mask makes bias + q of two at once. The bias is taken off with the offset.
constant constexpr float LOW_BIAS = 1024.0f;
constant constexpr float HIGH_BIAS = 64.0f;

INLINE float4 biased_nibbles(uint bytes, uint mask, uint exponents) {
  const half2 even = as_type<half2>((bytes & mask) | exponents), odd = as_type<half2>((bytes >> 8 & mask) | exponents);
  return float4(float(even.x), float(odd.x), float(even.y), float(odd.y));
}

INLINE float4 low_nibbles(uint bytes) { return biased_nibbles(bytes, 0x000f000fu, 0x64006400u); }
INLINE float4 high_nibbles(uint bytes) { return biased_nibbles(bytes, 0x00f000f0u, 0x54005400u); }

// Eight lanes share a block, each with 16 bytes of quants: half of two groups. If NORMED, x first goes through an
// RMS norm. The SIMD group reads all of x anyway, and the norm's factor can be applied to the sums.
template <bool NORMED>
INLINE float4 dot_q4k(constant Projection &p, const device float4 *x, const device float4 *norm_weights, const device BlockQ4K *weights, Position at) {
  const uint blocks = p.inputs / 256, part = at.lane % 8, low_group = part / 2 * 2;
  weights += first_row(at) * blocks;

  float4 sums = float4(0.0f);
  float squares = 0.0f;
  for (uint block = at.lane / 8; block < blocks; block += SIMD_WIDTH / 8) {
    const uint first = block * 64 + low_group * 8 + part % 2 * 4;
    float4 low_x[4], high_x[4];
    float low_total = 0.0f, high_total = 0.0f;
    UNROLL for (uint i = 0; i < 4; i++) {
      low_x[i] = x[first + i];
      high_x[i] = x[first + i + 8];
      if (NORMED) {
        squares += dot(low_x[i], low_x[i]) + dot(high_x[i], high_x[i]);
        low_x[i] *= norm_weights[first + i] + 1.0f;
        high_x[i] *= norm_weights[first + i + 8] + 1.0f;
      }
      low_total += sum_of(low_x[i]);
      high_total += sum_of(high_x[i]);
    }
    UNROLL for (uint row = 0; row < ROWS; row++) {
      const uint4 header = weights[row * blocks + block].header, quants = weights[row * blocks + block].quants[part];
      float4 low = float4(0.0f), high = float4(0.0f);
      UNROLL for (uint i = 0; i < 4; i++) {
        low = fma(low_nibbles(quants[i]), low_x[i], low);
        high = fma(high_nibbles(quants[i]), high_x[i], high);
      }
      const GroupScale low_scale = group_scale(header, low_group), high_scale = group_scale(header, low_group + 1);
      sums[row] += low_scale.unit * (sum_of(low) - LOW_BIAS * low_total) - low_scale.offset * low_total +
                   high_scale.unit * (sum_of(high) - HIGH_BIAS * high_total) - high_scale.offset * high_total;
    }
  }
  sums = simd_sum(sums);
  if (NORMED) sums *= rsqrt(simd_sum(squares) / float(p.inputs) + p.epsilon);
  return sums;
}

kernel void project_q4k(constant Projection &p [[buffer(0)]],
                        device float4 *y [[buffer(2)]],
                        const device float4 *x [[buffer(3)]],
                        const device BlockQ4K *weights [[buffer(4)]],
                        POSITION_PARAMETERS) {
  const Position at = POSITION;
  const float4 sums = dot_q4k<false>(p, x, x, weights, at);
  if (at.lane == 0) y[first_row(at) / ROWS] = sums;
}

kernel void norm_project_q4k(constant Projection &p [[buffer(0)]],
                             device float4 *y [[buffer(2)]],
                             const device float4 *x [[buffer(3)]],
                             const device float4 *norm_weights [[buffer(4)]],
                             const device BlockQ4K *weights [[buffer(5)]],
                             POSITION_PARAMETERS) {
  const Position at = POSITION;
  const float4 sums = dot_q4k<true>(p, x, norm_weights, weights, at);
  if (at.lane == 0) y[first_row(at) / ROWS] = sums;
}

// Two lanes share a Q4_0 block. These are the 16 inputs that meet one lane's eight bytes.
struct HalfBlock {
  float4 low[2], high[2];
  // What the biases, and the format's offset of 8, add to a dot product.
  float excess;
};

INLINE void find_excess(thread HalfBlock &x) {
  x.excess = (LOW_BIAS + 8.0f) * sum_of(x.low[0] + x.low[1]) + (HIGH_BIAS + 8.0f) * sum_of(x.high[0] + x.high[1]);
}

// Returns the dot products of x with the same half of a block in each of ROWS rows.
INLINE float4 dot_q40(const thread HalfBlock &x, const device BlockQ40 *block, uint blocks_a_row, uint side) {
  float4 dots = float4(0.0f);
  UNROLL for (uint row = 0; row < ROWS; row++) {
    const uint2 quants = as_type<uint2>(ushort4(block[row * blocks_a_row].quants[side]));
    float4 sum = float4(0.0f);
    UNROLL for (uint i = 0; i < 2; i++) sum = fma(low_nibbles(quants[i]), x.low[i], fma(high_nibbles(quants[i]), x.high[i], sum));
    dots[row] = float(block[row * blocks_a_row].scale) * (sum_of(sum) - x.excess);
  }
  return dots;
}

kernel void ffn_gate_up(constant Projection &p [[buffer(0)]],
                        device float *y [[buffer(2)]],
                        const device BlockQ80 *x [[buffer(3)]],
                        const device BlockQ40 *gate [[buffer(4)]],
                        const device BlockQ40 *up [[buffer(5)]],
                        POSITION_PARAMETERS) {
  const Position at = POSITION;
  const uint blocks = p.inputs / 32, side = at.lane % 2;
  gate += first_row(at) * blocks;
  up += first_row(at) * blocks;

  float4 gates = float4(0.0f), ups = float4(0.0f);
  for (uint block = at.lane / 2; block < blocks; block += SIMD_WIDTH / 2) {
    HalfBlock own_x;
    UNROLL for (uint i = 0; i < 2; i++) {
      own_x.low[i] = float4(char4(x[block].quants[side * 2 + i]));
      own_x.high[i] = float4(char4(x[block].quants[side * 2 + i + 4]));
    }
    find_excess(own_x);
    const float scale = float(x[block].scale);
    gates += dot_q40(own_x, gate + block, blocks, side) * scale;
    ups += dot_q40(own_x, up + block, blocks, side) * scale;
  }
  gates = simd_sum(gates);
  ups = simd_sum(ups);
  if (at.lane < ROWS) y[first_row(at) + at.lane] = geglu(gates[at.lane], ups[at.lane]);
}

INLINE float4 dot_down(constant Projection &p, const device float4 *x, const device BlockQ40 *weights, Position at) {
  const uint blocks = p.inputs / 32, side = at.lane % 2;
  weights += first_row(at) * blocks;

  float4 sums = float4(0.0f);
  for (uint block = at.lane / 2; block < blocks; block += SIMD_WIDTH / 2) {
    HalfBlock own_x;
    UNROLL for (uint i = 0; i < 2; i++) {
      own_x.low[i] = x[block * 8 + side * 2 + i];
      own_x.high[i] = x[block * 8 + side * 2 + i + 4];
    }
    find_excess(own_x);
    sums += dot_q40(own_x, weights + block, blocks, side);
  }
  return simd_sum(sums);
}

kernel void ffn_down(constant Projection &p [[buffer(0)]],
                     device float4 *y [[buffer(2)]],
                     const device float4 *x [[buffer(3)]],
                     const device BlockQ40 *weights [[buffer(4)]],
                     POSITION_PARAMETERS) {
  const Position at = POSITION;
  const float4 sums = dot_down(p, x, weights, at);
  if (at.lane == 0) y[first_row(at) / ROWS] = sums;
}

kernel void ffn_down_add(constant Projection &p [[buffer(0)]],
                         device float4 *y [[buffer(2)]],
                         const device float4 *x [[buffer(3)]],
                         const device BlockQ40 *weights [[buffer(4)]],
                         const device float4 *residual [[buffer(5)]],
                         POSITION_PARAMETERS) {
  const Position at = POSITION;
  const float4 sums = dot_down(p, x, weights, at);
  if (at.lane == 0) y[first_row(at) / ROWS] = residual[first_row(at) / ROWS] + sums;
}
