// One token's attention to its cache. There are too few heads to fill a GPU, so the positions
// are cut into spans, each with a SIMD group of its own, and a second kernel merges the spans.
//
// The host defines HEAD_DIM, and HEADS_AT_ONCE: how many query heads share each read of the cache.
#include "decode.h"

constant constexpr uint SIMD_GROUPS = 2;
constant constexpr uint ROW_VECTORS = HEAD_DIM / 4;
constant constexpr uint LANE_VECTORS = (ROW_VECTORS + SIMD_WIDTH - 1) / SIMD_WIDTH;

INLINE void load_row(thread float4 *own, const device float4 *row, uint lane) {
  UNROLL for (uint i = 0; i < LANE_VECTORS; i++) {
    own[i] = float4(0.0f);
    if (i * SIMD_WIDTH + lane < ROW_VECTORS) own[i] = row[i * SIMD_WIDTH + lane];
  }
}

INLINE void store_row(device float4 *row, const thread float4 *own, float factor, uint lane) {
  UNROLL for (uint i = 0; i < LANE_VECTORS; i++) {
    if (i * SIMD_WIDTH + lane < ROW_VECTORS) row[i * SIMD_WIDTH + lane] = own[i] * factor;
  }
}

// Writes each span's own attention, [heads, spans, HEAD_DIM], and its log-sum-exp in base 2.
// With one span, the first is already the answer.
kernel void attend_spans(constant Cache &c [[buffer(0)]],
                         device float4 *outputs [[buffer(2)]],
                         device float *log_sums [[buffer(3)]],
                         device float4 *keys [[buffer(4)]],
                         device float4 *values [[buffer(5)]],
                         const device float4 *qkv [[buffer(6)]],
                         POSITION_PARAMETERS) {
  const Position at = POSITION;
  const uint task = at.group * SIMD_GROUPS + at.simd_group, span = task % c.spans, head = task / c.spans * HEADS_AT_ONCE;
  if (head >= c.heads) return;
  const uint kv_head = head / c.group, last = c.positions - 1;
  keys += kv_head * c.positions * ROW_VECTORS;
  values += kv_head * c.positions * ROW_VECTORS;
  const device float4 *new_key = qkv + (c.heads + kv_head) * ROW_VECTORS;
  const device float4 *new_value = new_key + c.heads / c.group * ROW_VECTORS;

  float4 queries[HEADS_AT_ONCE][LANE_VECTORS], sums[HEADS_AT_ONCE][LANE_VECTORS];
  float largest[HEADS_AT_ONCE], totals[HEADS_AT_ONCE];
  UNROLL for (uint h = 0; h < HEADS_AT_ONCE; h++) {
    load_row(queries[h], qkv + (head + h) * ROW_VECTORS, at.lane);
    UNROLL for (uint i = 0; i < LANE_VECTORS; i++) sums[h][i] = float4(0.0f);
    largest[h] = -INFINITY;
    totals[h] = 0.0f;
  }

  for (uint position = span * c.span; position < min((span + 1) * c.span, c.positions); position++) {
    // The token's own row is read from qkv, since another threadgroup may be the one that appends it.
    const device float4 *key_row = keys + position * ROW_VECTORS;
    const device float4 *value_row = values + position * ROW_VECTORS;
    float4 key[LANE_VECTORS], value[LANE_VECTORS];
    load_row(key, position == last ? new_key : key_row, at.lane);
    load_row(value, position == last ? new_value : value_row, at.lane);
    if (position == last && head % c.group == 0) {
      store_row(keys + last * ROW_VECTORS, key, 1.0f, at.lane);
      store_row(values + last * ROW_VECTORS, value, 1.0f, at.lane);
    }
    UNROLL for (uint h = 0; h < HEADS_AT_ONCE; h++) {
      float4 products = float4(0.0f);
      UNROLL for (uint i = 0; i < LANE_VECTORS; i++) products = fma(queries[h][i], key[i], products);
      const float logit = simd_sum(sum_of(products)) * (c.scale * M_LOG2E_F), new_largest = max(largest[h], logit);
      const float shrink = fast::exp2(largest[h] - new_largest), weight = fast::exp2(logit - new_largest);
      largest[h] = new_largest;
      totals[h] = totals[h] * shrink + weight;
      UNROLL for (uint i = 0; i < LANE_VECTORS; i++) sums[h][i] = fma(value[i], float4(weight), sums[h][i] * shrink);
    }
  }

  UNROLL for (uint h = 0; h < HEADS_AT_ONCE; h++) {
    const uint slot = (head + h) * c.spans + span;
    store_row(outputs + slot * ROW_VECTORS, sums[h], 1.0f / totals[h], at.lane);
    if (at.lane == 0) log_sums[slot] = largest[h] + log2(totals[h]);
  }
}

// A SIMD group makes four elements of y, with its lanes spread over the spans.
kernel void merge_spans(constant Cache &c [[buffer(0)]],
                        device float4 *y [[buffer(2)]],
                        const device float4 *outputs [[buffer(3)]],
                        const device float *log_sums [[buffer(4)]],
                        POSITION_PARAMETERS) {
  const Position at = POSITION;
  const uint task = at.group * SIMD_GROUPS + at.simd_group, first_slot = task / ROW_VECTORS * c.spans;
  log_sums += first_slot;
  outputs += first_slot * ROW_VECTORS + task % ROW_VECTORS;

  float largest = -INFINITY, total = 0.0f;
  for (uint span = at.lane; span < c.spans; span += SIMD_WIDTH) largest = max(largest, log_sums[span]);
  largest = simd_max(largest);
  float4 sum = float4(0.0f);
  for (uint span = at.lane; span < c.spans; span += SIMD_WIDTH) {
    const float weight = fast::exp2(log_sums[span] - largest);
    total += weight;
    sum += outputs[span * ROW_VECTORS] * weight;
  }
  sum = simd_sum(sum);
  total = simd_sum(total);
  if (at.lane == 0) y[task] = sum / total;
}
